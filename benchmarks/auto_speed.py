"""Training and diagnosis with `auto` beside aeon's MiniRocket, on one thread and simulated recordings."""

import logging
import time
from collections.abc import Iterator

from accuracy_peers import minirocket
from threadpoolctl import threadpool_limits
from timing import best_times, duration, print_table

import rotorscope
from rotorscope.datasets import simulate_recording

LABELS = ("healthy", "inner", "outer", "ball")
# Specimens of each label, seconds of each, rate, channels.
CASES = ((3, 10, 12_000, 1), (10, 10, 12_000, 1), (8, 2, 20_000, 3), (4, 10, 2_000, 8))


def rows(specimens: int, seconds: int, rate: int, channels: int) -> Iterator[list[str]]:
    def recorded(label: str, specimen: int, seconds: int) -> rotorscope.Recording:
        return simulate_recording(label, specimen=specimen, seconds=seconds, rate=rate, channels=channels)

    training = [recorded(label, specimen, seconds) for label in LABELS for specimen in range(specimens)]
    tested = [recorded(label, specimen, 1) for label in LABELS for specimen in range(20, 23)]
    began = time.process_time()
    model = rotorscope.train(training)
    between = time.process_time()
    rocket = minirocket(training, 0)
    trained = between - began, time.process_time() - between
    calls = {"own": lambda: rotorscope.diagnose(tested, model, jobs=1), "peer": lambda: rocket(tested)}
    each = [best / len(tested) for best in best_times(calls, rounds=3, clock=time.process_time).values()]
    data = f"{channels} x {rate / 1000:g} kHz"
    for work, (own, peer) in {
        f"Train on {len(training)} x {seconds} s": trained,
        "Diagnose 1 s": each,
    }.items():
        yield [work, data, duration(own), duration(peer), f"{peer / own:.1f}"]


def main() -> None:
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        list(rows(2, 2, 2_000, 1)), list(rows(2, 2, 2_000, 2))  # Imports and compilation.
        print_table(
            ["Work", "Channels", "`auto`", "MiniRocket", "Ratio"],
            (row for case in CASES for row in rows(*case)),
        )


if __name__ == "__main__":
    main()
