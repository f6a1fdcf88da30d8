"""What the monitor remembers of each machine."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

STOPPED = "stopped"
DEAD_SENSOR = "dead-sensor"
SILENT_SECONDS = 120

# Each lasting condition, with the events at its end and at its beginning.
_EVENTS = {
    "dead": ("sensor-restored", "sensor-lost"),
    "unknown": ("unknown-ended", "unknown-began"),
    "alarm": ("alarm-cleared", "alarm-raised"),
}


class Persistence(NamedTuple):
    rise_after: int
    clear_after: int


@dataclass
class Latch:
    """A condition that needs persistence to begin and to end."""

    on: bool = False
    count: int = 0

    def update(self, present: bool | None, persistence: Persistence) -> bool:
        """Count one observation, and say whether the latch switched. None changes nothing."""
        if present is None:
            return False
        if self.on:
            self.count = 0 if present else self.count + 1
        else:
            # A good result takes one back, so a fault that shows in most segments still gets there.
            self.count = self.count + 1 if present else max(0, self.count - 1)
        switched = self.count >= (persistence.clear_after if self.on else persistence.rise_after)
        if switched:
            self.on, self.count = not self.on, 0
        return switched


@dataclass
class MachineState:
    name: str
    latches: dict[str, Latch] = field(default_factory=lambda: {name: Latch() for name in _EVENTS})
    running_level: float | None = None
    """Its usual level when healthy, which tells a stop where there is no model."""
    latest: dict[str, Any] | None = None
    problem: str | None = None
    """Why its last input could not be diagnosed."""
    window: np.ndarray | None = None
    """The start of its last segment, for the recurrence plot."""
    interval: float = 0.0
    """The longest recent wait between its results, in seconds."""

    @property
    def last_heard(self) -> float | None:
        return datetime.fromisoformat(self.latest["time"]).timestamp() if self.latest else None

    @property
    def silent(self) -> bool:
        """Whether it has sent nothing for much longer than it usually takes."""
        heard = self.last_heard
        return heard is not None and time.time() - heard > max(SILENT_SECONDS, 3 * self.interval)

    def remember(self, result: dict[str, Any], window: np.ndarray | None) -> None:
        if (heard := self.last_heard) is not None:
            self.interval = max(time.time() - heard, 0.9 * self.interval)
        self.latest, self.problem, self.window = result, None, window

    @property
    def alarm(self) -> bool:
        return self.latches["alarm"].on

    def update(self, verdict: str, fault: bool | None, persistence: Persistence) -> list[str]:
        """Count one result, and name the events that it causes."""
        present = {
            "dead": verdict == DEAD_SENSOR,
            # A fault that the model was never taught raises no alarm, so someone has to be told.
            "unknown": None if verdict in (STOPPED, DEAD_SENSOR) else fault is None,
            "alarm": fault,
        }
        return [
            _EVENTS[name][latch.on]
            for name, latch in self.latches.items()
            if latch.update(present[name], persistence)
        ]


def state_of(verdict: str, fault: bool | None, alarm: bool) -> str:
    if alarm:
        return "alarm"
    if verdict in (STOPPED, DEAD_SENSOR):
        return verdict
    return {True: "suspect", False: "ok", None: "unknown"}[fault]
