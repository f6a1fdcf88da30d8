"""Progress bars, on standard error and only at a terminal."""

import multiprocessing
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def tracked(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    if not sys.stderr.isatty() or multiprocessing.parent_process() is not None:
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return track(items, escape(description), total=total, console=Console(stderr=True), transient=True)
