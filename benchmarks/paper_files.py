"""Each paper's seven CWRU files, as the network benchmarks use them."""

from dataclasses import replace
from pathlib import Path

from rotorscope import Recording
from rotorscope.datasets import cwru_files
from rotorscope.readers import read

RATE = 12_000

# The files' numbers, and the share of each that the paper trains on.
PAPERS = {
    "rrp": ((99, 107, 159, 199, 211, 260, 3007), 2 / 3),
    "rbp": ((185, 222, 169, 209, 97, 197, 234), 0.8),
}


def split_in_time(folder: Path, paper: str) -> tuple[list[Recording], list[Recording]]:
    """The start of each file to train on and the rest to test on. Each file is a class."""
    numbers, share = PAPERS[paper]
    parts = []
    for file in cwru_files(numbers=numbers):
        recording = read(folder / file.name, rate=file.rate, rpm=file.rpm, channel=file.channel)
        parts.append(replace(recording, label=str(file.number)).split(share))
    return [start for start, _ in parts], [rest for _, rest in parts]
