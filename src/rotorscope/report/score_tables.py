"""Tables of scores, for pages and for the terminal."""

from collections.abc import Sequence

from rotorscope.evaluation import Result
from rotorscope.report.page import Cell, Table, number, percent


def overall(results: Sequence[Result]) -> Table:
    repeated = any(result.spread is not None for result in results)
    header = ["Method", "Per", "Count", "Accuracy", "Average accuracy", "Kappa", "Precision", "F1", "AUC"]
    rows = []
    for result in results:
        for unit, scores in (("recording", result.recordings), ("window", result.windows)):
            row: list[str | Cell] = [result.method, unit, number(scores.count), percent(scores.accuracy)]
            row += [percent(scores.average_accuracy), number(scores.kappa, ".3f"), percent(scores.precision)]
            row += [percent(scores.f1), number(scores.auc, ".3f")]
            rows.append(row + [percent(result.spread if unit == "window" else None)] * repeated)
    caption = "Scores. Average accuracy (the mean recall), precision, F1 and AUC weigh every class equally."
    spread = " Counts cover all repeats, and SD is that of the accuracy between them."
    return Table(header + ["SD"] * repeated, rows, caption + spread * repeated)


def by_class(result: Result) -> Table:
    rows = [
        [
            label,
            _right_of(whole.recall, whole.support),
            percent(window.precision),
            percent(window.recall),
            percent(window.f1),
            number(window.auc, ".3f"),
        ]
        for (label, whole), window in zip(
            result.recordings.classes.items(), result.windows.classes.values(), strict=True
        )
    ]
    header = ["Class", "Recordings right", "Precision", "Recall", "F1", "AUC"]
    return Table(header, rows, f"{result.method} by class. The last four columns are per window.")


def by_group(result: Result, grouping: str, most: int) -> Table:
    rows = [
        [
            group,
            _right_of(tally.recording_accuracy, tally.recordings),
            number(tally.windows),
            percent(tally.window_accuracy),
        ]
        for group, tally in list(result.by_group.items())[:most]
    ]
    order = (
        "the worst first"
        if len(rows) == len(result.by_group)
        else f"the worst {most} of {len(result.by_group):,}"
    )
    header = [grouping.capitalize(), "Recordings right", "Windows", "Windows right"]
    return Table(header, rows, f"{result.method} by test group, {order}.", sortable=True)


def by_noise(results: Sequence[Result]) -> Table:
    rows = [
        [
            result.method,
            number(snr_db, "g"),
            percent(tally.recording_accuracy),
            percent(tally.window_accuracy),
        ]
        for result in results
        for snr_db, tally in result.by_noise.items()
    ]
    header = ["Method", "Signal to noise, dB", "Recordings right", "Windows right"]
    return Table(header, rows, "With white noise added to the test recordings.")


def confusion(result: Result) -> Table:
    scores = result.windows
    rows = [
        [label, *(number(count) for count in counts)]
        for label, counts in zip(scores.classes, scores.confusion.tolist(), strict=False)
    ]
    return Table(
        ["", *scores.labels], rows, f"{result.method}: windows by truth (down) and verdict (across)."
    )


def costs(results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        cost = result.cost
        counts = [number(cost[key], ",.0f") for key in ("parameters", "multiply_accumulates")]
        times = [
            number(cost["training_seconds"], ",.1f"),
            number(1000 * (cost["seconds_per_window"] or 0), ".3g"),
        ]
        rows.append([result.method, *counts, *times])
    header = ["Method", "Parameters", "Multiply-accumulates", "Training, s", "Per window, ms"]
    return Table(
        header, rows, "The cost of one model, as timed in this run. Methods differ in window length."
    )


def _right_of(share: float, count: int) -> Cell:
    return Cell(f"{round(share * count):,} of {count:,}", share)
