"""What is done to the cluster. Each fault undoes itself, but does not wait for the recovery."""

import logging
import random
import shutil
import signal
import subprocess
import time
from collections.abc import Callable

from simulations.chaos.cluster import Cluster, Member, Replica
from simulations.chaos.proxy import Proxy

log = logging.getLogger(__name__)


class Faults:
    def __init__(self, cluster: Cluster, seed: int, lying_disk: bool):
        self._cluster, self._chance, self._lying_disk = cluster, random.Random(seed), lying_disk
        self.takeovers: list[float] = []
        """For each kill of a replica, the seconds until the other served every node and region."""

    def deck(self, count: int) -> list[Callable[[], None]]:
        """Faults in a seeded order. Nine are enough to have every kind."""
        kinds = [
            self.kill_the_active_replica,
            self.pause_a_replica,
            self.kill_a_node,
            self.pause_a_node,
            self.crash_the_database,
            self.half_open_connections,
            self.cut_connections,
            self.delay_connections,
            self.kill_the_other_replica,
        ]
        lighter = [
            self.kill_a_node,
            self.pause_a_node,
            self.cut_connections,
            self.delay_connections,
        ]
        cards = (kinds + lighter * 2) * (count // len(kinds) + 1)
        return self._chance.sample(cards[:count], count)

    def kill_the_active_replica(self) -> None:
        self._kill(self._cluster.wait_until_whole())

    def kill_the_other_replica(self) -> None:
        self._kill(self._other_than(self._cluster.wait_until_whole()))

    def pause_a_replica(self) -> None:
        """For less than the lease, or for long enough that the other takes over."""
        self._pause(self._chance.choice(self._cluster.replicas), self._chance.choice([1, 4]))

    def kill_a_node(self) -> None:
        node = self._chance.choice(self._cluster.nodes)
        node.process.stop(signal.SIGKILL)
        self._cluster.restart(node)

    def pause_a_node(self) -> None:
        self._pause(self._chance.choice(self._cluster.nodes), self._chance.uniform(0.2, 1.5))

    def crash_the_database(self) -> None:
        database = self._cluster.database
        if self._lying_disk:
            self._cluster.wait_until_whole()
            database.crash()
            subprocess.run(
                ["cp", "-a", database.data, earlier := f"{database.data}.old"], check=True
            )
            database.start()
            self._cluster.wait_until_whole()
            time.sleep(3)
            database.crash()
            shutil.rmtree(database.data)
            shutil.move(earlier, database.data)
        else:
            database.crash()
        database.start()

    def cut_connections(self) -> None:
        for proxy in self._proxies():
            proxy.cut()

    def half_open_connections(self) -> None:
        for proxy in self._proxies():
            proxy.half_open()

    def delay_connections(self) -> None:
        proxies, delay = self._proxies(), self._chance.uniform(0.02, 0.3)
        for proxy in proxies:
            proxy.delay = delay
        time.sleep(1)
        for proxy in proxies:
            proxy.delay = 0

    def _kill(self, replica: Replica) -> None:
        killed = time.monotonic()
        replica.process.stop(signal.SIGKILL)
        self._cluster.wait_until_alone(self._other_than(replica))
        self.takeovers.append(time.monotonic() - killed)
        log.info("taken over in %.1f s", self.takeovers[-1])
        self._cluster.restart(replica)

    def _other_than(self, replica: Replica) -> Replica:
        (other,) = (it for it in self._cluster.replicas if it is not replica)
        return other

    def _proxies(self) -> list[Proxy]:
        """Those between nodes and replicas, or those between replicas and the database."""
        side = self._chance.choice(["front", "back"])
        return [getattr(replica, side) for replica in self._cluster.replicas]

    def _pause(self, member: Member, seconds: float) -> None:
        member.process.child.send_signal(signal.SIGSTOP)
        try:
            time.sleep(seconds)
        finally:
            member.process.child.send_signal(signal.SIGCONT)
