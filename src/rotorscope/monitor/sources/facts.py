"""Reading options that a machine states for itself, in a message or in its folder's machine.json."""

import json
from dataclasses import replace
from typing import Any

from rotorscope.errors import InputError
from rotorscope.readers import ReadOptions

_NUMBERS = ("rate", "rpm", "sensitivity")
_TEXTS = ("channel", "unit", "bearing", "teeth", "machine_class")


def json_object(data: bytes, name: str) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: it is not valid JSON ({error}). Send one JSON object.") from error
    if not isinstance(value, dict):
        raise InputError(f"{name}: it is not a JSON object. Put the values in one, by name.")
    return {key.lower().replace("-", "_"): item for key, item in value.items()}


def stated(options: ReadOptions, facts: dict[str, Any], name: str) -> tuple[ReadOptions, bool]:
    """The options with these facts laid over them, and whether the speed is stated as 0."""
    given: dict[str, Any] = {key: str(facts[key]) for key in _TEXTS if facts.get(key) is not None}
    for key in _NUMBERS:
        if facts.get(key) is not None:
            try:
                given[key] = float(str(facts[key]))
            except ValueError:
                raise InputError(f"{name}: its {key} is {facts[key]!r:.40}. Give a number.") from None
    at_rest = given.get("rpm") == 0
    try:
        return replace(options, **given | ({"rpm": None} if at_rest else {})), at_rest
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
