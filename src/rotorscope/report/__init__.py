"""Figures, and self-contained HTML reports."""

from rotorscope.report.diagnosis_report import write_diagnosis_report
from rotorscope.report.training_report import write_training_report

__all__ = ["write_diagnosis_report", "write_training_report"]
