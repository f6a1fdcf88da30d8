"""Which checks a recording allows, and why not the others."""

from collections.abc import Iterator

from rotorscope.diagnosis.rules.bearing import FEWEST_CYCLES, HARMONICS
from rotorscope.diagnosis.rules.velocity import HIGHEST_HERTZ, is_calibrated, lowest_hertz
from rotorscope.dsp.windows import unbroken_length
from rotorscope.recording import Recording

FEWEST_REVOLUTIONS = 5

_SUBJECTS = {
    "bearing": "Bearing faults",
    "cage": "Cage faults",
    "rotor": "Imbalance, misalignment and looseness",
    "harmonics": "Misalignment and looseness",
    "gear": "Gear faults",
    "velocity": "Overall severity (velocity RMS), and so how serious any imbalance is",
    "zone": "The ISO 20816-3 zone",
    "band": "The upper part of the velocity's band",
}


def obstacles(recording: Recording) -> dict[str, str]:
    """For each check that cannot be made, a sentence on why."""
    seconds = unbroken_length(recording, recording.rate) / recording.rate
    reasons = (*_to_speed_checks(recording, seconds), *_to_velocity_checks(recording, seconds))
    return {check: f"{_SUBJECTS[check]}: {reason}." for check, reason in reasons}


def _to_speed_checks(recording: Recording, seconds: float) -> Iterator[tuple[str, str]]:
    machine, top = recording.machine, recording.rate / 2
    shaft = (machine.rpm or 0) / 60
    if seconds * shaft < FEWEST_REVOLUTIONS:
        reason = f"the recording holds {seconds * shaft:.1f} revolutions, and {FEWEST_REVOLUTIONS} are needed"
        for check in ("bearing", "rotor", "gear"):
            yield check, reason if shaft else "no shaft speed is given (--rpm)"
        return
    orders = {"harmonics": 11.0} if 1.2 * shaft <= top else {"rotor": 1.2}
    if machine.bearing:
        orders = {"bearing": 1.2 * HARMONICS * max(machine.bearing.fault_orders.values()), **orders}
    else:
        yield "bearing", "no geometry is given (--bearing)"
    if machine.teeth:
        orders["gear"] = machine.teeth[0] + 3
    for check, order in orders.items():
        if order * shaft > top:
            yield (
                check,
                f"that takes frequencies up to {order * shaft:.0f} Hz; the recording reaches {top:g} Hz",
            )
    if machine.bearing and seconds < (needed := FEWEST_CYCLES / shaft / machine.bearing.fault_orders["cage"]):
        yield "cage", f"that takes {needed:.2g} s of signal"
    if not machine.teeth:
        yield "gear", "no tooth counts are given (--teeth)"


def _to_velocity_checks(recording: Recording, seconds: float) -> Iterator[tuple[str, str]]:
    if not is_calibrated(recording):
        yield "velocity", "the signal's unit is not known (--unit, or --sensitivity for volts)"
    elif seconds < (needed := 2 / lowest_hertz(recording.machine.rpm)):
        yield "velocity", f"that takes {needed:g} s of signal"
    else:
        if not recording.machine.machine_class:
            yield "zone", "no class is given (--machine-class)"
        if recording.rate / 2 < HIGHEST_HERTZ:
            yield "band", f"it goes up to {HIGHEST_HERTZ} Hz; the recording reaches {recording.rate / 2:g} Hz"
