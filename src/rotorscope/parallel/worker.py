"""What runs in a worker process."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

_functions: dict[str, Callable[[Any], Any]] = {}
# Seeded training uses a process's global random state, so the threads of a Dask worker take turns.
_turn = threading.Lock()


@dataclass
class Outcome:
    value: Any = None
    error: Exception | None = None
    logged: list[tuple[str, int, str]] = field(default_factory=list)
    seconds: float = 0.0


class _Collector(logging.Handler):
    def __init__(self, outcomes: list[Outcome]) -> None:
        super().__init__(logging.WARNING)
        self.outcomes = outcomes
        self.thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.outcomes[-1].logged.append((record.name, record.levelno, record.getMessage()))


def install(key: str, function: Callable[[Any], Any]) -> None:
    _functions[key] = function


def uninstall(key: str) -> None:
    _functions.pop(key, None)


def run_batch(key: str, items: Sequence[Any]) -> list[Outcome]:
    """Apply the installed function to each item, up to the first that fails."""
    outcomes: list[Outcome] = []
    log, collector = logging.getLogger("rotorscope"), _Collector(outcomes)
    with _turn:
        log.addHandler(collector)
        try:
            for item in items:
                outcomes.append(outcome := Outcome())
                began = time.perf_counter()
                outcome.value = _functions[key](item)
                outcome.seconds = time.perf_counter() - began
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            outcomes[-1].error = error
        finally:
            log.removeHandler(collector)
    return outcomes
