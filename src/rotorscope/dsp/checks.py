"""Checks that a recording holds vibration."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rotorscope.errors import DeadSensorError, InputError
from rotorscope.recording import Recording


@dataclass(frozen=True)
class SignalReport:
    level: float
    warnings: tuple[str, ...] = ()


def require_usable(recording: Recording) -> SignalReport:
    if not len(recording):
        raise InputError(f"{recording.name}: it holds no samples. Record it again.")
    levels = np.max([block.std(axis=0) for block in recording.blocks()], axis=0)
    if not np.isfinite(levels).all():
        raise InputError(f"{recording.name}: it holds NaN or infinite values. Export it again.")
    if not levels.all():
        raise DeadSensorError(f"{recording.name}: a channel is constant, as from a dead sensor.")
    return SignalReport(float(levels.max()))


def fingerprint(recording: Recording) -> str:
    digest = hashlib.sha256()
    for block in recording.blocks():
        digest.update(np.ascontiguousarray(block, dtype=np.float32))
    return digest.hexdigest()[:32]


def distinct_fingerprints(recordings: Sequence[Recording]) -> list[str]:
    seen: dict[str, str] = {}
    for recording in recordings:
        key = fingerprint(recording)
        if key in seen:
            raise InputError(f"{recording.name}: it is the same recording as {seen[key]}. List it once.")
        seen[key] = recording.name
    return list(seen)
