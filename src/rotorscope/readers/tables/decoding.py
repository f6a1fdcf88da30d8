"""Turning bytes into text."""

from rotorscope.errors import InputError


def encoding_of(data: bytes) -> str:
    # Nearly every table is ASCII, and the detector costs more than parsing a small one.
    if data.isascii():
        return "utf_8"
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise not_text()
    return match.encoding


def decoded(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace").removeprefix("\ufeff")


def not_text() -> InputError:
    return InputError(
        "it is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, save it as UTF-8. Otherwise "
        "correct its extension."
    )
