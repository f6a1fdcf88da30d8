"""Diagnosis with no model, from the machine's speed and geometry."""
