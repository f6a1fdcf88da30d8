"""Writing output files."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fsync
from pathlib import Path

StrPath = str | PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only once it is whole and on disk."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("r+b") as written:
            fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
