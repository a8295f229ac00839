"""Starting and stopping the coordinator's process."""

import asyncio
import contextlib
import gc
import logging
import resource
import signal
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_health.v1.health import aio as health
from grpc_reflection.v1alpha import reflection

from coordinator.api.web import WebServer
from coordinator.federation import Federation
from coordinator.service.coordinator import Coordinator
from coordinator.service.enrolment import Enrolment
from coordinator.service.operator import Operator
from coordinator.service.site import Site
from coordinator.service.tenure import Tenure
from coordinator.store import Store
from coordinator.store.database import place_of
from corrobit import wire
from corrobit.errors import CorrobitError, UnavailableError
from corrobit.v1 import enrolment_pb2_grpc, federation_pb2_grpc, operator_pb2_grpc

log = logging.getLogger(__name__)

_GRACE_SECONDS = 1
_SERVICES = [
    *(f"corrobit.v1.{name}" for name in ("Enrolment", "Federation", "Operator")),
    "grpc.health.v1.Health",
    reflection.SERVICE_NAME,
]
_OPTIONS = [
    ("grpc.so_reuseport", 0),  # Or a second coordinator would silently take half the nodes.
    ("grpc.max_receive_message_length", wire.MAX_MESSAGE_BYTES),
    # The gate sees a single request only once it has come whole.
    ("grpc.max_concurrent_streams", 128),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
]


Signals = asyncio.Queue[int]


async def serve(path: Path, federation: Federation, site: Site) -> None:
    loop, signals = asyncio.get_running_loop(), Signals()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, signals.put_nowait, number)
    # The engine holds millions of small objects and makes next to no garbage cycles.
    gc.set_threshold(100_000, 20, 100)
    # Each node takes a file, and the usual soft limit is 1,024.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    if federation.settings.database is None:
        await lead(path, federation, site, signals, Tenure(), resume=False)
    else:
        from coordinator.service.replica import Replica

        await Replica(path, federation, site, signals).run()


async def lead(
    path: Path, federation: Federation, site: Site, signals: Signals, tenure: Tenure, resume: bool
) -> None:
    """Be the active coordinator, until told to stop or until the tenure ends."""
    async with contextlib.AsyncExitStack() as stack:
        store = stack.enter_context(contextlib.closing(Store(place_of(federation.settings))))
        coordinator = Coordinator(path, federation, site, store, tenure, resume)
        stack.push_async_callback(coordinator.recorder.halt)
        stack.push_async_callback(coordinator.courier.close)
        coordinator.start_delivery()
        recording = asyncio.create_task(coordinator.recorder.run(coordinator.courier))
        holding = asyncio.create_task(tenure.watch())
        stack.callback(recording.cancel)
        stack.callback(holding.cancel)
        await _first_of(recording, holding, asyncio.create_task(coordinator.recorder.stored()))

        rpc, checks, port = await _start_rpc(coordinator)
        web = WebServer(coordinator, site.listen._replace(port=port))
        duties = [
            asyncio.create_task(duty)
            for duty in (
                _obey(signals, coordinator),
                _report_health(checks, coordinator),
                coordinator.nodes.watch(),
                coordinator.gate.watch(),
                coordinator.oversight.listen(),
                coordinator.oversight.look(),
                coordinator.registry.keep_own_certificates(),
                coordinator.courier.run(),
                coordinator.recorder.keep_retention(),
            )
        ]
        serving = asyncio.create_task(web.run())
        log.info("serving %s: nodes on %s, HTTP on %s", federation.name, web.nodes, web.url)
        try:
            # A duty that fails stops the whole process: a restart loses nothing, but a coordinator
            # that runs on without its recorder or its courier would look healthy and page nobody.
            await _first_of(recording, holding, serving, *duties)
        finally:
            log.info("stopping")
            await checks.enter_graceful_shutdown()
            coordinator.gate.close()
            web.stop()
            await rpc.stop(_GRACE_SECONDS)
            for duty in duties:
                duty.cancel()
            await asyncio.wait([serving, *duties])
        coordinator.recorder.close()
        await recording


async def _start_rpc(
    coordinator: Coordinator,
) -> tuple[grpc.aio.Server, health.HealthServicer, int]:
    site = coordinator.site
    server = grpc.aio.server(options=_OPTIONS, interceptors=[coordinator.gate])
    checks = health.HealthServicer()
    federation_pb2_grpc.add_FederationServicer_to_server(coordinator.nodes, server)
    operator_pb2_grpc.add_OperatorServicer_to_server(Operator(coordinator.engine), server)
    enrolment_pb2_grpc.add_EnrolmentServicer_to_server(Enrolment(coordinator.registry), server)
    reflection.enable_server_reflection(_SERVICES, server)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    try:
        if site.credentials is None:
            port = server.add_insecure_port(str(site.listen))
        else:
            credentials = site.credentials.for_server(coordinator.registry.own_credentials)
            port = server.add_secure_port(str(site.listen), credentials)
    except RuntimeError:
        message = f"cannot listen on {site.listen}. Free the port, or change `listen:`."
        raise UnavailableError(message) from None
    coordinator.port = port
    await server.start()
    return server, checks, port


async def _obey(signals: Signals, coordinator: Coordinator) -> None:
    while await signals.get() == signal.SIGHUP:
        try:
            await coordinator.reload()
        except CorrobitError as error:
            log.error("the old federation goes on running: %s", error)


async def _report_health(checks: health.HealthServicer, coordinator: Coordinator) -> None:
    status = health_pb2.HealthCheckResponse
    while True:
        for service in ("", "corrobit.v1.Federation"):
            failing = coordinator.recorder.failure
            await checks.set(service, status.NOT_SERVING if failing else status.SERVING)
        await asyncio.sleep(1)


async def _first_of(*tasks: asyncio.Task[None]) -> None:
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    await asyncio.gather(*done)
