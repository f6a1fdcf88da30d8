"""What a user can state about a recording, on the command line or in a manifest."""

import math
from dataclasses import dataclass

from rotorscope.errors import InputError
from rotorscope.machine import Machine, parse_bearing, parse_machine_class, parse_teeth
from rotorscope.readers.limits import MAX_RATE
from rotorscope.units import OTHER_SIGNALS, UNITS, known_unit


@dataclass(frozen=True)
class ReadOptions:
    """None means not stated. `start` and `stop` are seconds, and `sensitivity` is mV per g."""

    rate: float | None = None
    rpm: float | None = None
    channel: str | int | None = None
    unit: str | None = None
    sensitivity: float | None = None
    bearing: str | None = None
    teeth: str | None = None
    machine_class: str | None = None
    start: float | None = None
    stop: float | None = None

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate <= MAX_RATE:
            raise InputError(
                f"A rate of {self.rate:g} Hz is not possible. Give one above 0 and up to {MAX_RATE:,.0f}."
            )
        if self.sensitivity is not None and not 0 < self.sensitivity < math.inf:
            raise InputError(
                f"A sensitivity of {self.sensitivity:g} is not possible. Give mV per g, above 0."
            )
        if self.unit and known_unit(self.unit) not in (*UNITS, *OTHER_SIGNALS):
            raise InputError(
                f"Unit {self.unit!r} is not known. Use one of {', '.join((*UNITS, *OTHER_SIGNALS))}, or none."
            )
        if not 0 <= (self.start or 0) < (math.inf if self.stop is None else self.stop):
            raise InputError(
                f"start {self.start or 0:g} and stop {self.stop} are not possible. Give seconds from the "
                "beginning of the file, with stop after start."
            )
        self.machine()

    def machine(self, stored_rpm: float | None = None) -> Machine:
        """A stated speed wins over the file's, which is often only nominal."""
        return Machine(
            stored_rpm if self.rpm is None else self.rpm,
            parse_bearing(str(self.bearing)) if self.bearing else None,
            parse_teeth(str(self.teeth)) if self.teeth else (),
            parse_machine_class(self.machine_class) if self.machine_class else None,
        )
