"""Recordings from files, folders and manifests."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rotorscope.errors import InputError
from rotorscope.files import StrPath
from rotorscope.machine import Machine, parse_bearing, parse_machine_class, parse_teeth
from rotorscope.readers.options import ReadOptions
from rotorscope.recording import Channel, Recording

__all__ = ["Entry", "ReadOptions", "collect", "is_recording_file", "read"]


def is_recording_file(path: StrPath) -> bool:
    return Path(path).suffix.lower() in (".npy", ".mat", ".csv")


def read(path: StrPath, **options: Any) -> Recording:
    return Entry(Path(path), ReadOptions(**options)).open()


def _columns(path: Path) -> list[tuple[str | None, np.ndarray]]:
    if path.suffix.lower() == ".npy":
        array = np.load(path)
        return [(None, column) for column in array.reshape(len(array), -1).T]
    if path.suffix.lower() == ".mat":
        from scipy.io import loadmat

        return [(k, v.ravel()) for k, v in loadmat(path).items() if np.size(v) > 16]
    first, second, *_ = lines = path.read_text().splitlines()
    separator = ";" if ";" in second else ","
    width, named = second.count(separator) + 1, first[0].isalpha()
    table = np.loadtxt(lines[named:], delimiter=separator, usecols=range(width), ndmin=2)
    return list(zip(first.split(separator) if named else [None] * width, table.T, strict=True))


@dataclass(frozen=True)
class Entry:
    """A recording that has not been opened yet."""

    path: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    label: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.path)

    def open(self) -> Recording:
        o = self.options
        try:
            columns = _columns(self.path)
            if o.channel:
                named = {c[0]: c for c in columns}
                columns = [named.get(c) or columns[int(c) - 1] for c in str(o.channel).split("+")]
            else:
                columns = [c for c in columns if not (np.diff(c[1]) > 0).all()] or columns
            samples = np.column_stack([c[1] for c in columns])
        except (OSError, ValueError, IndexError, EOFError) as error:
            raise InputError(f"{self.name}: it cannot be read ({error}).") from error
        if o.rate is None:
            raise InputError(f"{self.name}: its sample rate is not known. Give --rate.")
        machine = Machine(
            o.rpm,
            parse_bearing(o.bearing) if o.bearing else None,
            parse_teeth(o.teeth) if o.teeth else (),
            parse_machine_class(o.machine_class) if o.machine_class else None,
        )
        channels = tuple(Channel(c[0], o.unit) for c in columns)
        recording = Recording(
            samples,
            o.rate,
            channels,
            self.name,
            machine,
            self.label,
            self.columns,
            channels_chosen=bool(o.channel),
        )
        if o.start or o.stop:
            return recording.part(
                round((o.start or 0) * o.rate), round(o.stop * o.rate) if o.stop else len(samples)
            )
        return recording


def collect(data: StrPath | Sequence[StrPath], options: ReadOptions | None = None) -> list[Entry]:
    options = options or ReadOptions()
    if not isinstance(data, str | PathLike):
        return [entry for item in data for entry in collect(item, options)]
    path = Path(data)
    if (path / "manifest.csv").exists():
        path = path / "manifest.csv"
    if path.is_dir():
        files = sorted(filter(is_recording_file, path.rglob("*")))
        return [Entry(f, options, None if f.parent == path else f.relative_to(path).parts[0]) for f in files]
    if path.suffix == ".csv" and path.exists():
        with path.open(newline="") as text:
            rows = csv.DictReader(text)
            if "file" in (rows.fieldnames or ()):
                return [_entry(path, {k: v for k, v in row.items() if v}, options) for row in rows]
    return [Entry(path, options)]


def _entry(manifest: Path, cells: dict[str, str], options: ReadOptions) -> Entry:
    stated: dict[str, Any] = {
        f.name: float(cells[f.name]) if f.type == float | None else cells[f.name]
        for f in fields(ReadOptions)
        if f.name in cells
    }
    return Entry(manifest.parent / cells["file"], replace(options, **stated), cells.get("label"), cells)
