"""Results go to standard output, and everything else to standard error."""

import json
import sys
from typing import Any

BAD_INPUT = 2


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def print_error(error: Exception) -> None:
    print(f"Error: {error}", file=sys.stderr)
