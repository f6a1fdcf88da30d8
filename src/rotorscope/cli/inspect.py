"""`rotorscope inspect`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit

from rotorscope.cli.options import AsJson, with_reading_options
from rotorscope.cli.printing import BAD_INPUT, print_error, print_json
from rotorscope.errors import InputError

if TYPE_CHECKING:
    from rotorscope.readers.inspection import Inspection


@with_reading_options
def command(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Recordings, folders or manifests.")],
    reading: dict[str, Any],
    as_json: AsJson = False,
) -> None:
    """Show what is read from each recording, and check it for clipping, dropouts and a dead sensor."""
    from rotorscope.readers import ReadOptions, collect
    from rotorscope.readers.inspection import inspect

    failed = False
    for entry in collect(files, ReadOptions(**reading)):
        try:
            inspection = inspect(entry)
        except InputError as error:
            print_error(error)
            failed = True
            continue
        if as_json:
            print_json(inspection.to_dict())
        else:
            _print(inspection)
    if failed:
        raise Exit(BAD_INPUT)


def _print(inspection: "Inspection") -> None:
    speed = f", {inspection.rpm:g} rpm" if inspection.rpm else ""
    samples = inspection.channels[0].samples
    print(
        f"{inspection.file}: {inspection.rate:g} Hz, {inspection.duration:.4g} s ({samples} samples){speed}"
    )
    rows = [["channel", "column", "unit", "mean", "std", "peak", "kurtosis", "checks"]] + [
        [
            "".join(letter if letter.isprintable() else "?" for letter in text)
            for text in (
                channel.name,
                str(channel.column),
                channel.unit or "-",
                *(f"{value:.4g}" for value in (channel.mean, channel.std, channel.peak)),
                "-" if channel.kurtosis is None else f"{channel.kurtosis:.2f}",
                ", ".join(channel.problems) or "ok",
            )
        ]
        for channel in inspection.channels
    ]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
    for warning in inspection.warnings:
        print(f"  Warning: {warning}")
