"""Which checks a recording allows, and why not the others."""

from rotorscope.diagnosis.rules.bearing import HARMONICS
from rotorscope.diagnosis.rules.velocity import HIGHEST_HERTZ, is_calibrated, lowest_hertz
from rotorscope.dsp.windows import longest_run
from rotorscope.recording import Recording

FEWEST_REVOLUTIONS = 5


def obstacles(recording: Recording) -> dict[str, str]:
    """By check (bearing, rotor, gear, velocity, zone, band), a sentence on why it cannot be made."""
    machine, top = recording.machine, recording.rate / 2
    seconds = longest_run(recording, recording.rate) / recording.rate
    shaft = (machine.rpm or 0) / 60
    general = None
    if not shaft:
        general = "no shaft speed is given (--rpm)"
    elif seconds * shaft < FEWEST_REVOLUTIONS:
        general = (
            f"the recording holds {seconds * shaft:.1f} revolutions, and {FEWEST_REVOLUTIONS} are needed"
        )

    def out_of_reach(order: float) -> str | None:
        reason = f"that takes frequencies up to {order * shaft:.0f} Hz, and the recording reaches {top:g} Hz"
        return reason if order * shaft > top else None

    bearing, teeth = machine.bearing, machine.teeth
    reasons = {
        ("bearing", "Bearing faults"): general
        or (
            out_of_reach(1.2 * HARMONICS * max(bearing.fault_orders.values()))
            if bearing
            else "no geometry is given (--bearing)"
        ),
        ("rotor", "Imbalance, misalignment and looseness"): general or out_of_reach(1.2),
        ("harmonics", "Misalignment and looseness"): None
        if general or out_of_reach(1.2)
        else out_of_reach(11),
        ("gear", "Gear faults"): general
        or (out_of_reach(teeth[0] + 3) if teeth else "no tooth counts are given (--teeth)"),
        (
            "velocity",
            "Overall severity (velocity RMS), and so how serious any imbalance is",
        ): _velocity_obstacle(recording, seconds),
    }
    if not any(reason for (check, _), reason in reasons.items() if check == "velocity"):
        reasons["zone", "The ISO 20816-3 zone"] = (
            None if machine.machine_class else "no class is given (--machine-class)"
        )
        reasons["band", f"Velocity above {top:g} Hz"] = "the rate is too low" if top < HIGHEST_HERTZ else None
    return {check: f"{subject}: {reason}." for (check, subject), reason in reasons.items() if reason}


def _velocity_obstacle(recording: Recording, seconds: float) -> str | None:
    if not is_calibrated(recording):
        return "the signal's unit is not known (--unit, or --sensitivity for volts)"
    needed = 2 / lowest_hertz(recording.machine.rpm)
    return f"that takes {needed:g} s of signal" if seconds < needed else None
