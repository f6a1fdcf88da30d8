"""Turning bytes into text."""

import math
from typing import BinaryIO

from rotorscope.errors import InputError

# In order of preference. Statistics mistake short UTF-8 text for Windows-1252, so they are not consulted.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_ASCII = bytes(range(128, 256))


def encoding_of(data: bytes) -> str:
    # Nearly every table is ASCII, and the library costs more than parsing a small one.
    if data.isascii():
        return "utf_8"
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not matches:
        raise not_text()
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def read_head(file: BinaryIO, size: int) -> bytes:
    """About `size` bytes that do not end within a character."""
    head = file.read(size)
    return head.rstrip(_NOT_ASCII) if len(head) == size else head


def decoded(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace").removeprefix("\ufeff")


def not_text() -> InputError:
    return InputError(
        "it is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, save it as UTF-8. Otherwise "
        "correct its extension."
    )
