"""Each paper's seven CWRU files, as the network benchmarks use them."""

from dataclasses import replace
from pathlib import Path

from rotorscope import Recording
from rotorscope.papers.cases import CWRU_PROTOCOLS, cwru_recordings


def split_in_time(folder: Path, method: str) -> tuple[list[Recording], list[Recording]]:
    """Of the files of the method's paper, the start of each to train on and the rest to test on."""
    paper = "rbp-dsd-cnn" if method.startswith("rbp") else "rrp-dcnn"
    parts = [
        replace(recording, label=Path(recording.name).stem).split(CWRU_PROTOCOLS[paper].training_share)
        for recording in cwru_recordings(folder, paper)
    ]
    return [start for start, _ in parts], [rest for _, rest in parts]
