"""One module for each file format, with a function `read(path) -> Contents`."""

from importlib import import_module
from pathlib import Path

from rotorscope.errors import InputError
from rotorscope.files import StrPath
from rotorscope.readers.columns import Contents

_SUFFIXES = {
    "text": ".csv .tsv .txt .dat .asc",
    "xlsx": ".xlsx",
    "parquet": ".parquet .pq",
    "npy": ".npy",
    "npz": ".npz",
    "mat": ".mat",
    "hdf5": ".h5 .hdf5 .hdf",
    "audio": ".wav .flac .w64 .rf64",
    "tdms": ".tdms",
    "uff": ".uff .unv .uff58 .uff58b",
    "lvm": ".lvm",
}
FORMATS = {suffix: module for module, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def is_recording_file(path: StrPath) -> bool:
    return Path(path).suffix.lower() in FORMATS


def read_contents(path: Path) -> Contents:
    if not is_recording_file(path):
        raise InputError(
            f"its extension is not a known one. Convert or rename it to one of: {' '.join(FORMATS)}."
        )
    return import_module(f"{__name__}.{FORMATS[path.suffix.lower()]}").read(path)
