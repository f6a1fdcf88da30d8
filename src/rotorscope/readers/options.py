"""What a user can state about a recording, on the command line or in a manifest."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """None means not stated. `start` and `stop` are seconds, and `sensitivity` is mV per g."""

    rate: float | None = None
    rpm: float | None = None
    channel: str | None = None
    unit: str | None = None
    sensitivity: float | None = None
    bearing: str | None = None
    teeth: str | None = None
    machine_class: str | None = None
    start: float | None = None
    stop: float | None = None
