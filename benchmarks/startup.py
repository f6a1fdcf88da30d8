"""A cold `rotorscope diagnose` of one file, and `--help`, beside `python -c "import torch"`."""

import logging
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_times, duration, print_table

import rotorscope
from rotorscope.datasets import simulate_recording

METHODS = ("auto", "rrp-dcnn", "rbp-dsd-cnn-small", "rbp-dsd-cnn", "rbp-densenet161")
COMMAND = Path(sys.executable).with_name("rotorscope")


def main() -> None:
    logging.disable(logging.WARNING)
    training = [simulate_recording(label, seconds=1, rpm=1800) for label in ("healthy", "inner")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "pump.npy", simulate_recording("inner", seconds=10, rpm=1800, seed=1).samples)
        diagnose = [COMMAND, "diagnose", folder / "pump.npy", "--rate", "12000", "--rpm", "1800"]
        commands = {
            "`import torch`": [sys.executable, "-c", "import torch"],
            "`--help`": [COMMAND, "--help"],
            "`diagnose`, no model": [*diagnose, "--bearing", "6205"],
        }
        for method in METHODS:
            rotorscope.train(training, method, epochs=1).save(folder / method)
            commands[f"`diagnose`, `{method}`"] = [*diagnose, "--bearing", "6205", "--model", folder / method]
        commands["`diagnose`, `auto`, fitted again for want of `--bearing`"] = [
            *diagnose,
            "--model",
            folder / "auto",
        ]
        calls = {
            text: partial(subprocess.run, words, check=True, capture_output=True)
            for text, words in commands.items()
        }
        times = best_times(calls, rounds=3, seconds=0)
    rows = ([text, duration(best), f"{best / times['`import torch`']:.2f}"] for text, best in times.items())
    print_table(["Command", "Time", "Share of `import torch`"], rows)


if __name__ == "__main__":
    main()
