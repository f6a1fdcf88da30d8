"""Writing the manifest of a set of recordings."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from rotorscope.errors import InputError
from rotorscope.files import replacing

MANIFEST = "manifest.csv"


def require_own_manifest(folder: Path, columns: Sequence[str]) -> None:
    """Refuse a folder whose manifest was written by something else, since it would be lost."""
    path = folder / MANIFEST
    if path.exists() and path.read_bytes().splitlines()[:1] != [",".join(columns).encode()]:
        raise InputError(f"{path}: it lists other data and would be overwritten. Choose another folder.")


def write_manifest(folder: Path, columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> Path:
    with replacing(folder / MANIFEST) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, columns, lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
    return folder / MANIFEST
