"""The monitor's state for Prometheus."""

from collections.abc import Callable, Iterator
from datetime import datetime

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rotorscope.monitor.machines import DEAD_SENSOR, STOPPED
from rotorscope.monitor.monitor import Monitor, Result

_BY_MACHINE: dict[str, tuple[str, Callable[[Result], float | None]]] = {
    "alarm": ("1 while the alarm stands", lambda result: result["alarm"]),
    "severity": ("From 0, surely healthy, to 1, surely faulty", lambda result: result["severity"]),
    "level": ("The largest standard deviation of any channel", lambda result: result["level"]),
    "stopped": ("1 while the machine is stopped", lambda result: result["verdict"] == STOPPED),
    "dead_sensor": ("1 while a sensor gives no signal", lambda result: result["verdict"] == DEAD_SENSOR),
    "last_result_timestamp_seconds": (
        "When the machine was last diagnosed",
        lambda result: datetime.fromisoformat(result["time"]).timestamp(),
    ),
}


class MonitorCollector(Collector):
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        health = self._monitor.health
        yield CounterMetricFamily("rotorscope_segments", "Segments and files analysed", health.analysed)
        yield CounterMetricFamily(
            "rotorscope_rejected", "Inputs that could not be diagnosed", health.rejected
        )
        yield CounterMetricFamily("rotorscope_dropped", "Messages pushed out of a full queue", health.dropped)
        troubles = GaugeMetricFamily(
            "rotorscope_trouble", "1 for each trouble of the monitor", labels=["kind"]
        )
        for kind in list(health.troubles):
            troubles.add_metric([kind], 1)
        yield troubles
        latest = [machine.latest for machine in list(self._monitor.machines.values()) if machine.latest]
        for name, (meaning, value_of) in _BY_MACHINE.items():
            family = GaugeMetricFamily(f"rotorscope_{name}", meaning, labels=["machine"])
            for result in latest:
                if (value := value_of(result)) is not None:
                    family.add_metric([result["machine"]], float(value))
            yield family
