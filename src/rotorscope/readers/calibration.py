"""Applying the unit and sensitivity that the user states."""

from dataclasses import replace

from rotorscope.errors import InputError
from rotorscope.readers.options import ReadOptions
from rotorscope.recording import Recording
from rotorscope.units import conversion_factor, known_unit


def calibrated(recording: Recording, options: ReadOptions) -> Recording:
    """The recording in the stated unit, with volts turned into g where the sensitivity is known."""
    if not options.unit and not options.sensitivity:
        return recording
    stated = known_unit(options.unit) if options.unit else None
    gains, units, notes = zip(
        *(_calibration(channel.unit, stated, options.sensitivity) for channel in recording.channels),
        strict=True,
    )
    warnings = (*recording.warnings, *filter(None, dict.fromkeys(notes)))
    if any(gain != 1 for gain in gains):
        return replace(recording.scaled(gains, units), warnings=warnings)
    channels = tuple(replace(old, unit=unit) for old, unit in zip(recording.channels, units, strict=True))
    return replace(recording, channels=channels, warnings=warnings)


def _calibration(
    stored: str | None, stated: str | None, sensitivity: float | None
) -> tuple[float, str | None, str]:
    """A channel's gain, the unit that it gives, and anything that the user may not expect."""
    gain, note = 1.0, ""
    unit = stored if stored and known_unit(stored) else stated or stored
    if sensitivity and (millivolts := conversion_factor(unit or "V", "mV")):
        gain, unit = millivolts / sensitivity, "g"
        stated = None if stated in ("V", "mV") else stated
    elif sensitivity:
        note = f"The sensitivity was not applied, since the signal is in {unit}, not volts."
    if stated and unit and unit != stated:
        factor = conversion_factor(unit, stated)
        if factor is None:
            raise InputError(
                f"the stated unit, {stated}, contradicts the file's {unit}. Leave the unit out, or for volts "
                "give --sensitivity."
            )
        gain, unit, note = gain * factor, stated, f"It was converted from {unit} to the stated {stated}."
    return gain, unit, note
