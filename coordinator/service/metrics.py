"""Prometheus metrics, read from the running parts when they are scraped."""

from collections import Counter
from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from coordinator.delivery.courier import Courier
from coordinator.service.nodes import Nodes
from coordinator.service.oversight import Oversight
from coordinator.service.recorder import Recorder

Values = Mapping[str, float]


class Metrics(Collector):
    def __init__(self, recorder: Recorder, nodes: Nodes, courier: Courier, oversight: Oversight):
        self._oversight = oversight
        self._recorder, self._nodes, self._courier = recorder, nodes, courier
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    def collect(self) -> Iterator[Metric]:
        state = self._recorder.engine.state
        failures = state.federation.failures
        by_failure = Counter(dict.fromkeys([*failures, ""], 0))
        by_failure.update(incident.failure or "" for incident in state.board if incident.is_open)
        silent = Counter(dict.fromkeys(state.federation.layout.widths, 0))
        connected = silent.copy()
        silent.update(n.vendor for n in state.intake.nodes.values() if n.silent_since is not None)
        connected.update(key[0] for key in self._nodes.latest if self._nodes.is_connected(key))
        queues, probing, now = (
            self._courier.queues,
            self._recorder.engine.probing,
            self._recorder.now(),
        )
        used = {it: self._nodes.gate.allowance(it) for it in state.federation.layout.widths}
        slowed = {vendor: it.slowed for vendor, it in used.items()}
        refusals = {vendor: it.refusals for vendor, it in used.items()}
        probes = {vendor: probing.count(vendor, now) for vendor in used}
        suspected = {vendor: probing.suspects(vendor, state, now) for vendor in used}

        yield GaugeMetricFamily(
            "corrobit_store_up", "Whether the last commit worked.", self._recorder.failure is None
        )
        yield GaugeMetricFamily("corrobit_active", "Whether this replica serves the nodes.", 1)
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        families: list[tuple[type[GaugeMetricFamily | CounterMetricFamily], str, str, str, Values]]
        behind = {it: self._oversight.behind(it) for it in self._recorder.engine.heard}
        families = [
            (gauge, "region_behind_seconds", "How long evidence has waited.", "region", behind),
            (
                gauge,
                "open_incidents",
                "Open; no failure is an unknown pattern.",
                "failure",
                by_failure,
            ),
            (gauge, "connected_nodes", "Nodes with an open stream.", "vendor", connected),
            (gauge, "silent_nodes", "Nodes whose bits are unknown.", "vendor", silent),
            (counter, "changes", "Changes received.", "vendor", self._nodes.changes_by_vendor()),
            (counter, "slowed_seconds", "Time spent waiting on a limit.", "vendor", slowed),
            (counter, "refusals", "Calls and streams turned away.", "vendor", refusals),
            (gauge, "probes", "Probes in the last hour.", "vendor", probes),
            (gauge, "suspected", "Whether its probes are past its limit.", "vendor", suspected),
            (
                gauge,
                "undelivered",
                "Notices waiting.",
                "receiver",
                {n: len(q) for n, q in queues.items()},
            ),
            (
                counter,
                "delivered",
                "Notices delivered.",
                "receiver",
                {n: q.delivered for n, q in queues.items()},
            ),
            (
                counter,
                "delivery_errors",
                "Failed attempts.",
                "receiver",
                {n: q.errors for n, q in queues.items()},
            ),
        ]
        for family, name, about, label, values in families:
            metric = family(f"corrobit_{name}", about, labels=[label])
            for key, value in values.items():
                metric.add_metric([key], value)
            yield metric
