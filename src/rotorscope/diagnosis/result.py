"""The outcome of diagnosing one recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rotorscope.evidence import Evidence

NO_BEARING_FAULT = "no-bearing-fault-found"


class Moment(NamedTuple):
    """The verdict on one stretch of a recording, in seconds from the start of its file."""

    start: float
    stop: float
    verdict: str
    confidence: float


@dataclass(frozen=True)
class Diagnosis:
    file: str
    verdict: str
    confidence: float
    summary: str
    """The outcome in a plain sentence or two."""
    fault: bool | None
    """Whether something is wrong with the machine; None where that cannot be told."""
    severity: float
    """From 0 (surely healthy) to 1 (surely faulty), for ranking."""
    evidence: Sequence[Evidence] = ()
    warnings: Sequence[str] = ()
    probabilities: dict[str, float] | None = None
    """By label, from a classifier."""
    score: float | None = None
    """From a healthy-only model: the distance from its baseline, anomalous above 1."""
    findings: Sequence[Evidence] | None = None
    """With no model: every fault found. Kinds: inner, outer, ball, cage, imbalance, misalignment,
    looseness, gear, velocity."""
    not_checked: Sequence[str] | None = None
    """With no model: what could not be checked, and why."""
    rpm: float | None = None
    """The shaft speed used, which may correct the stated one."""
    timeline: Sequence[Moment] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        optional = {
            "probabilities": self.probabilities,
            "score": self.score,
            "findings": None if self.findings is None else [finding.to_dict() for finding in self.findings],
            "not_checked": None if self.not_checked is None else list(self.not_checked),
            "rpm": self.rpm,
        }
        return {
            "file": self.file,
            "verdict": self.verdict,
            "confidence": self.confidence,
            "summary": self.summary,
            "fault": self.fault,
            "severity": self.severity,
            **{name: value for name, value in optional.items() if value is not None},
            "evidence": [item.to_dict() for item in self.evidence],
            "warnings": list(self.warnings),
        }
