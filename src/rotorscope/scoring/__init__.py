"""Splits and metrics, which know nothing of models."""
