"""A cold `rotorscope diagnose` of one file, and `--help`, beside `python -c "import torch"`."""

import logging
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from networks_speed import barely_trained
from timing import best_times, duration, print_table

import rotorscope
from rotorscope.datasets import simulate_recording

NETWORKS = ("rrp-dcnn", "rbp-dsd-cnn-small", "rbp-dsd-cnn", "rbp-densenet161")
COMMAND = Path(sys.executable).with_name("rotorscope")


def main() -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "pump.npy", simulate_recording("inner", seconds=10, rpm=1800, seed=1).samples)
        diagnose = [COMMAND, "diagnose", folder / "pump.npy", "--rate", "12000", "--rpm", "1800"]
        commands = {
            "`import torch`": [sys.executable, "-c", "import torch"],
            "`--help`": [COMMAND, "--help"],
            "`diagnose`, no model": [*diagnose, "--bearing", "6205"],
        }
        labels = ("healthy", "inner", "outer", "ball")
        rotorscope.train(
            [simulate_recording(label, specimen=n, seconds=4) for label in labels for n in range(4)]
        ).save(folder / "auto")
        commands["`diagnose`, `auto`"] = [*diagnose, "--bearing", "6205", "--model", folder / "auto"]
        for method in NETWORKS:
            barely_trained(method).save(folder / method)
            commands[f"`diagnose`, `{method}`"] = [*diagnose, "--bearing", "6205", "--model", folder / method]
        commands["`diagnose`, `auto`, fitted again for want of `--bearing`"] = [
            *diagnose,
            "--model",
            folder / "auto",
        ]
        # With no compiled kernel cached, as just after installation.
        environment = os.environ | {"NUMBA_CACHE_DIR": name}
        calls = {
            text: partial(subprocess.run, words, check=True, capture_output=True, env=environment)
            for text, words in commands.items()
        }
        times = best_times(calls, rounds=3, seconds=0)
    rows = ([text, duration(best), f"{best / times['`import torch`']:.2f}"] for text, best in times.items())
    print_table(["Command", "Time", "Share of `import torch`"], rows)


if __name__ == "__main__":
    main()
