"""A node as a process: its signals, its limits, and all that it holds open while it runs."""

import asyncio
import resource
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing, suppress

from vendor_node.live import control, metrics
from vendor_node.live.disclosure import Recorder
from vendor_node.live.lasting import LastingMonitor
from vendor_node.live.notices import Notice
from vendor_node.live.runner import Runner, route_of
from vendor_node.live.state import State
from vendor_node.settings import NodeSettings
from vendor_node.tasks import race


async def run_node(settings: NodeSettings, plaintext: bool, show: Callable[[Notice], None]) -> None:
    """Run until SIGINT or SIGTERM. SIGHUP reads the node's file again."""
    loop, stopping, reloading = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()
    loop.add_signal_handler(signal.SIGHUP, reloading.set)
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stopping.set)
    _allow_many_connections()
    route = route_of(settings, plaintext)
    async with AsyncExitStack() as stack:
        # Its threads only wait, one for each classifier, so there is no cause to hold any back.
        executor = ThreadPoolExecutor(max_workers=4096)
        stack.callback(executor.shutdown, wait=False)
        monitor = LastingMonitor(settings, executor)
        state = stack.enter_context(State.own(settings.state))
        recorder = stack.enter_context(closing(Recorder(settings.state, settings.spool.disclosure)))
        runner = Runner(monitor, route, state, recorder, executor, show)
        stack.push_async_callback(runner.close)
        runner.metrics = await stack.enter_async_context(metrics.serving(settings, runner.health))
        commands: dict[str, Callable[..., object]] = {
            "status": runner.status,
            "health": runner.health,
            "reset": runner.reset,
            "questions": runner.questions,
            "answer": runner.answer,
        }
        await stack.enter_async_context(control.serving(settings.state, commands))
        await race(runner.run(reloading), stopping.wait())
        await runner.wind_down()


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 open files is below our own limit on connections."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
