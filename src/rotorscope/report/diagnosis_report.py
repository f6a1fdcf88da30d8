"""The report of `diagnose`: verdicts, their evidence, and the plots to check them by."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from os import sep

from rotorscope.diagnosis.result import NO_BEARING_FAULT, Diagnosis
from rotorscope.diagnosis.verdicts import ANOMALOUS
from rotorscope.errors import RotorscopeError
from rotorscope.evaluation.survey import Source, opened
from rotorscope.files import StrPath
from rotorscope.methods.channels import matched
from rotorscope.methods.model import Model
from rotorscope.methods.training import UNKNOWN
from rotorscope.recording import Recording
from rotorscope.report import signal_figures
from rotorscope.report.advice import next_steps, suspects
from rotorscope.report.page import (
    Block,
    Bullets,
    Cell,
    Finding,
    Picture,
    Section,
    Table,
    Tone,
    percent,
    write_page,
)
from rotorscope.scoring.metrics import as_percent
from rotorscope.scoring.splits import listed

DETAILED = 5
"""How many of the worst recordings get their plots."""
MOST_LISTED_ERRORS = 200

_HEADLINES = {
    "inner": "Inner-race bearing fault",
    "outer": "Outer-race bearing fault",
    "ball": "Rolling-element bearing fault",
    "cage": "Bearing cage fault",
    ANOMALOUS: "Changed from its healthy baseline",
    UNKNOWN: "No verdict could be reached",
    NO_BEARING_FAULT: "No bearing fault found",
}
_TONES: dict[bool | None, Tone] = {True: "bad", None: "doubt", False: "good"}


def write_diagnosis_report(
    path: StrPath,
    results: Sequence[tuple[Source, Diagnosis]],
    model: Model | None = None,
    errors: Sequence[Exception | str] = (),
) -> None:
    """`errors` are those of the recordings that could not be diagnosed."""
    if len(results) == 1 and not errors:
        source, diagnosis = results[0]
        sections = [Section("", details(source, diagnosis, model)), _basis(model)]
        write_page(path, f"Diagnosis of {diagnosis.file}", finding(diagnosis), sections)
        return
    sections = batch_sections(results, model)
    if errors:
        messages = [str(error) for error in errors[:MOST_LISTED_ERRORS]]
        caption = f"The first {len(messages)} of {len(errors):,}." if len(messages) < len(errors) else ""
        sections.insert(1, Section("Not diagnosed", [Table(["Why"], [[text] for text in messages], caption)]))
    overall = _overall([diagnosis for _, diagnosis in results], len(errors))
    write_page(
        path, f"Diagnosis of {_recordings(len(results) + len(errors))}", overall, [*sections, _basis(model)]
    )


def batch_sections(
    results: Sequence[tuple[Source, Diagnosis]], model: Model | None, detailed: int = DETAILED
) -> list[Section]:
    """An overview with the worst first, and the details of the worst few."""
    if not results:
        return []
    ranked = sorted(
        results,
        key=lambda pair: (list(_TONES).index(pair[1].fault), -pair[1].severity, -(pair[1].score or 0)),
    )
    folder = _common_folder([diagnosis.file for _, diagnosis in results])
    rows, sections = [], []
    for rank, (source, diagnosis) in enumerate(ranked, 1):
        name, anchor = diagnosis.file.removeprefix(folder), f"recording-{rank}"
        kinds = dict.fromkeys([diagnosis.verdict, *(found.kind for found in diagnosis.findings or ())])
        row: list[str | Cell] = [Cell(str(rank), rank), Cell(name, link=anchor) if rank <= detailed else name]
        row += [Cell(", ".join(kinds), tone=_TONES[diagnosis.fault]), percent(diagnosis.confidence, 0)]
        if ranked[0][1].score is not None:
            row.append(Cell(f"{diagnosis.score or 0:.2f}", diagnosis.score or 0))
        rows.append([*row, Cell(str(len(diagnosis.warnings) or ""), len(diagnosis.warnings))])
        if rank <= detailed:
            sections.append(
                Section(f"{rank}. {name}", [finding(diagnosis), *details(source, diagnosis, model)], anchor)
            )
    header = ["#", "File", "Verdict", "Confidence", *["Score"] * (ranked[0][1].score is not None), "Warnings"]
    caption = f"Files in {folder}. " * bool(folder) + "The worst come first; a column's heading sorts by it."
    if len(ranked) > detailed:
        caption += f" The first {detailed} have plots below. For another's, diagnose it alone with --report."
    return [Section("Overview", [Table(header, rows, caption, sortable=True)]), *sections]


def finding(diagnosis: Diagnosis) -> Finding:
    verdict = diagnosis.verdict
    headline = _HEADLINES.get(verdict) or (
        "No fault found" if diagnosis.fault is False else f"Diagnosed as {verdict}"
    )
    others = [found.kind for found in diagnosis.findings or () if found.kind != verdict]
    if others and diagnosis.fault:
        names = listed(
            kind.replace("velocity", "high velocity").replace("gear", "gear damage") for kind in others
        )
        headline = (
            f"{headline}, and signs of {names}" if verdict in suspects(diagnosis) else f"Signs of {names}"
        )
    figures = [("Verdict", verdict)]
    if verdict != UNKNOWN:
        figures.append(("Confidence", as_percent(diagnosis.confidence, 0)))
    if diagnosis.score is not None:
        figures.append(("Score, anomalous above 1", f"{diagnosis.score:.2f}"))
    if diagnosis.rpm is not None:
        figures.append(("Shaft speed", f"{diagnosis.rpm:,.0f} rpm"))
    return Finding(headline, diagnosis.summary, _TONES[diagnosis.fault], figures)


def details(source: Source, diagnosis: Diagnosis, model: Model | None) -> list[Block]:
    reasons = dict.fromkeys(item.text for item in (*(diagnosis.findings or ()), *diagnosis.evidence))
    blocks: list[Block] = [
        Bullets("Why", list(reasons)),
        Bullets("What to check next", next_steps(diagnosis)),
        Bullets("Warnings", diagnosis.warnings),
        Bullets("Not checked", diagnosis.not_checked or ()),
    ]
    try:
        recording = opened(source) if model is None else matched(opened(source), model.card.channels)
        blocks += _pictures(recording, diagnosis, None if model is None else model.card.healthy)
    except (RotorscopeError, OSError) as error:
        blocks.append(f"There are no plots: {error}")
    if diagnosis.probabilities:
        likeliest = sorted(diagnosis.probabilities.items(), key=lambda pair: -pair[1])[:5]
        shares = ", ".join(f"{label} {as_percent(share)}" for label, share in likeliest)
        blocks.append(f"The model's likeliest classes: {shares}.")
    return blocks


def _pictures(recording: Recording, diagnosis: Diagnosis, healthy: str | None) -> list[Block]:
    telling = max(
        diagnosis.timeline, key=lambda at: (at.verdict == diagnosis.verdict, at.confidence), default=None
    )
    around = (telling.start + telling.stop) / 2 if telling else 0.0
    stretch = signal_figures.excerpt(recording, around)
    channel = signal_figures.clearest_channel(stretch)
    rpm, stressed = diagnosis.rpm or recording.machine.rpm, suspects(diagnosis)
    whole = f"All {recording.duration:,.5g} s at {recording.rate:,.6g} Hz, and below it the marked stretch."
    if len(recording.channels) > 1:
        whole += f" All plots show channel {recording.channel_names[channel]}, where impacts are clearest."
    span = f" From {stretch.offset:,.1f} to {stretch.offset + stretch.duration:,.1f} s." * (
        len(stretch) < len(recording)
    )
    if rpm and recording.machine.bearing:
        marks = (
            "Lines mark the rate for a defect on each part, and shaded bands the harmonics of one that is "
            "suspected."
        )
    else:
        marks = "Give --rpm and --bearing to have the rate of each defect marked."
    envelope = signal_figures.envelope_spectrum(stretch, channel, rpm=rpm, stressed=stressed)
    pictures: list[Block] = [
        Picture("Envelope spectrum", envelope, f"How often impacts repeat. {marks}{span}"),
        Picture("Waveform", signal_figures.waveform(recording, channel, around=around), whole),
        Picture(
            "Spectrum",
            signal_figures.spectrum(stretch, channel),
            f"Tones show as lines, and resonances as humps.{span}",
        ),
    ]
    if rpm:
        caption = "Imbalance raises the first line, misalignment the second, and looseness a whole row."
        pictures.append(
            Picture("Shaft harmonics", signal_figures.order_spectrum(stretch, rpm, channel), caption)
        )
    caption = "One window, with time along both axes. Repeated impacts draw a regular grid."
    pictures.append(Picture("Recurrence plots", signal_figures.recurrence_plots(stretch, channel), caption))
    if diagnosis.timeline:
        caption = "A lasting fault gives the same verdict throughout."
        pictures.append(
            Picture("Verdict over time", signal_figures.timeline(diagnosis.timeline, healthy), caption)
        )
    return pictures


def _overall(diagnoses: Sequence[Diagnosis], failed: int) -> Finding:
    states = Counter(diagnosis.fault for diagnosis in diagnoses)
    total, open_cases = _recordings(len(diagnoses) + failed), states[None] + failed
    figures = [
        ("Fault", states[True]),
        ("No fault found", states[False]),
        ("Undecided", states[None]),
        ("Not diagnosed", failed),
    ]
    verdicts = Counter(diagnosis.verdict for diagnosis in diagnoses).most_common()
    text = f"Verdicts: {listed(f'{verdict} ({count:,})' for verdict, count in verdicts)}." * bool(verdicts)
    tone: Tone
    if states[True]:
        headline, tone = f"A fault was found in {states[True]:,} of {total}", "bad"
    elif any(each.fault is None and each.verdict != UNKNOWN for each in diagnoses):
        headline, tone = f"The commonest verdict on {total} is {verdicts[0][0]}", "plain"
        text += " The model has no healthy class, so it cannot say which of these are faults."
        figures = figures[-1:]
    elif open_cases:
        headline, tone = f"Whether there is a fault is open for {open_cases:,} of {total}", "doubt"
    else:
        headline, tone = f"No fault was found in {total}", "good"
    return Finding(headline, text, tone, [(name, f"{count:,}") for name, count in figures if count])


def _basis(model: Model | None) -> Section:
    if model is None:
        text = (
            "No trained model was used. The findings rest on the frequencies at which each kind of fault "
            "shows."
        )
    elif len(model.card.labels) == 1:
        text = (
            "The model knows only this machine's healthy state, so it tells that something changed, and not "
            "what."
        )
    else:
        card = model.card
        text = (
            f"The model ({card.method}) was trained on {_recordings(len(card.training['fingerprints']))} and "
            "knows "
            f"{listed(card.labels, 30)}. It can name no other fault, and is less sure on another kind of "
            "machine."
        )
    return Section("What this rests on", [text])


def _common_folder(names: Sequence[str]) -> str:
    """With its last separator. Unlike `commonpath`, it takes absolute and relative names together."""
    levels = zip(*(name.split(sep)[:-1] for name in names), strict=False)  # noqa: PTH206
    return "".join(level[0] + sep for level in takewhile(lambda level: len(set(level)) == 1, levels))


def _recordings(count: int) -> str:
    return f"{count:,} recording{'s' * (count != 1)}"
