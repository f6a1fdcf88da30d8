"""Diagnose bearing, gear and rotor faults from vibration recordings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rotorscope.errors import InputError as InputError
    from rotorscope.errors import RotorscopeError as RotorscopeError
    from rotorscope.machine import Bearing as Bearing
    from rotorscope.machine import Machine as Machine
    from rotorscope.methods.export import export as export
    from rotorscope.methods.model_file import load as load
    from rotorscope.readers import read as read
    from rotorscope.readers.inspection import inspect as inspect
    from rotorscope.recording import Recording as Recording

# Loaded on first use, so that the command starts quickly.
_HOMES = {
    "Bearing": "machine",
    "InputError": "errors",
    "Machine": "machine",
    "Recording": "recording",
    "RotorscopeError": "errors",
    "export": "methods.export",
    "inspect": "readers.inspection",
    "load": "methods.model_file",
    "read": "readers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rotorscope' has no attribute {name!r}")
    return getattr(import_module(f"rotorscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
