"""The report of `diagnose`: verdicts, their evidence, and the plots to check them by."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, takewhile
from os import sep

from rotorscope.diagnosis.result import NO_BEARING_FAULT, Diagnosis
from rotorscope.diagnosis.verdicts import ANOMALOUS
from rotorscope.errors import RotorscopeError
from rotorscope.evaluation.survey import Source, opened
from rotorscope.files import StrPath
from rotorscope.machine import FAULT_NAMES
from rotorscope.methods.channels import matched
from rotorscope.methods.model import Model
from rotorscope.methods.training import UNKNOWN
from rotorscope.recording import Recording
from rotorscope.report import signal_figures
from rotorscope.report.advice import ROTOR_FAULTS, found_faults, next_steps, suspects
from rotorscope.report.page import (
    Block,
    Bullets,
    Cell,
    Finding,
    Picture,
    Section,
    Table,
    Tone,
    number,
    percent,
    write_page,
)
from rotorscope.scoring.metrics import as_percent
from rotorscope.scoring.splits import listed

DETAILED = 5
"""How many of the worst recordings get their plots."""
MOST_MESSAGES = 200

_HEADLINES = {
    **{part: f"{name.capitalize()} fault in the bearing" for part, name in FAULT_NAMES.items()},
    ANOMALOUS: "Changed from its healthy baseline",
    UNKNOWN: "No verdict could be reached",
    NO_BEARING_FAULT: "No bearing fault found",
}
_SIGNS = {part: f"{name} damage" for part, name in FAULT_NAMES.items()} | {
    "gear": "a gear fault",
    "velocity": "too much vibration",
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
        sections.insert(1, Section("Not diagnosed", [_bounded(["Why"], [[str(error)] for error in errors])]))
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
    ranked = sorted(results, key=lambda pair: _urgency(pair[1]), reverse=True)
    folder = _common_folder([diagnosis.file for _, diagnosis in results])
    rows_of = Counter(diagnosis.file for _, diagnosis in results)
    scored = ranked[0][1].score is not None
    rows, sections, warned = [], [], defaultdict(list)
    for rank, (source, diagnosis) in enumerate(ranked, 1):
        name, anchor = diagnosis.file.removeprefix(folder), f"recording-{rank}"
        if rows_of[diagnosis.file] > 1 and diagnosis.timeline:
            name += f" from {diagnosis.timeline[0].start:g} s"
        shown = found_faults(diagnosis) or [diagnosis.verdict]
        # The confidence is that of the verdict, and says nothing of other findings.
        rated = diagnosis.verdict in shown and diagnosis.verdict != UNKNOWN
        row: list[str | Cell] = [
            number(rank),
            Cell(name, link=anchor) if rank <= detailed else name,
            Cell(", ".join(shown), tone=_TONES[diagnosis.fault]),
            percent(diagnosis.confidence if rated else None, 0),
        ]
        rows.append([*row, number(diagnosis.score, ".2f")] if scored else row)
        for text in (*diagnosis.warnings, *(f"Not checked: {what}" for what in diagnosis.not_checked or ())):
            warned[text].append(name)
        if rank <= detailed:
            blocks = [finding(diagnosis), *details(source, diagnosis, model)]
            sections.append(Section(f"{rank}. {name}", blocks, anchor))
    caption = (
        f"Files in {folder}. " * bool(folder) + "The worst come first, and a heading sorts by its column."
    )
    if len(ranked) > detailed:
        caption += (
            f" The first {detailed} link to their plots. For another's, diagnose it alone with --report."
        )
    overview = Table(
        ["#", "File", "Verdict", "Confidence", *["Score"] * scored], rows, caption, sortable=True
    )
    commonest = sorted(warned.items(), key=lambda pair: -len(pair[1]))
    caveats = _bounded(["Warning", "Files"], [[text, listed(names, 3)] for text, names in commonest])
    return [Section("Overview", [overview, caveats]), *sections]


def _urgency(diagnosis: Diagnosis) -> tuple[int, float, float]:
    """Faults, then what is undecided, then the rest."""
    return {True: 2, None: 1, False: 0}[diagnosis.fault], diagnosis.severity, diagnosis.score or 0


def _bounded(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    caption = f"The first {MOST_MESSAGES} of {len(rows):,}." if len(rows) > MOST_MESSAGES else ""
    return Table(header, rows[:MOST_MESSAGES], caption)


def finding(diagnosis: Diagnosis) -> Finding:
    verdict = diagnosis.verdict
    headline = _HEADLINES.get(verdict) or (
        "No fault found" if diagnosis.fault is False else f"Diagnosed as {verdict}"
    )
    if others := [_SIGNS.get(kind, kind) for kind in found_faults(diagnosis) if kind != verdict]:
        headline = f"{headline}, and signs" if verdict in FAULT_NAMES else "Signs"
        headline += f" of {listed(others)}"
    figures = [("Verdict" if diagnosis.findings is None else "Bearing verdict", verdict)]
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
    around = _telling_moment(diagnosis)
    stretch = signal_figures.excerpt(recording, around)
    rpm, stressed = diagnosis.rpm or recording.machine.rpm, suspects(diagnosis)
    rotor_fault = bool(stressed) and stressed[0] in ROTOR_FAULTS
    channel = signal_figures.clearest_channel(stretch, rpm if rotor_fault else None)
    whole = f"All {recording.duration:,.5g} s at {recording.rate:,.6g} Hz, and below it the marked stretch."
    if len(recording.channels) > 1:
        whole += f" All plots show channel {recording.channel_names[channel]}, the clearest."
    span = f" From {stretch.offset:,.1f} to {stretch.offset + stretch.duration:,.1f} s." * (
        len(stretch) < len(recording)
    )
    if rpm and recording.machine.bearing:
        marks = (
            "Lines mark the rate for a defect on each part, and shaded bands the harmonics of one that is "
            "suspected."
        )
    else:
        marks = f"Give {'' if rpm else '--rpm and '}--bearing to have the rate of each defect marked."
    envelope = signal_figures.envelope_spectrum(stretch, channel, rpm=rpm, stressed=stressed)
    grid = "One window, with time along both axes. Repeated impacts draw a regular grid."
    tones = f"Tones show as lines, and resonances as humps.{span}"
    pictures: list[Block] = [
        Picture("Envelope spectrum", envelope, f"How often impacts repeat. {marks}{span}"),
        Picture("Recurrence plots", signal_figures.recurrence_plots(stretch, channel), grid),
        Picture("Waveform", signal_figures.waveform(recording, channel, around=around), whole),
        Picture("Spectrum", signal_figures.spectrum(stretch, channel), tones),
    ]
    if rpm:
        caption = "Imbalance raises the first line, misalignment the second, looseness a whole row."
        harmonics = Picture("Shaft harmonics", signal_figures.order_spectrum(stretch, rpm, channel), caption)
        pictures.insert(0 if rotor_fault else len(pictures), harmonics)
    if diagnosis.timeline:
        caption = f"The {'' if diagnosis.findings is None else 'bearing '}verdict on each stretch by itself."
        pictures.append(
            Picture("Verdict over time", signal_figures.timeline(diagnosis.timeline, healthy), caption)
        )
    return pictures


def _telling_moment(diagnosis: Diagnosis) -> float:
    """The middle of the longest stretch that has the recording's verdict, in seconds."""
    runs = groupby(diagnosis.timeline, key=lambda moment: moment.verdict)
    longest = max((list(run) for verdict, run in runs if verdict == diagnosis.verdict), key=len, default=None)
    return (longest[0].start + longest[-1].stop) / 2 if longest else 0.0


def _overall(diagnoses: Sequence[Diagnosis], failed: int) -> Finding:
    states = Counter(diagnosis.fault for diagnosis in diagnoses)
    total, open_cases = _recordings(len(diagnoses) + failed), states[None] + failed
    figures = [
        ("Fault", states[True]),
        ("No fault found", states[False]),
        ("Undecided", states[None]),
        ("Not diagnosed", failed),
    ]
    verdicts = Counter(
        name for each in diagnoses for name in found_faults(each) or [each.verdict]
    ).most_common()
    text = f"Outcomes: {listed(f'{verdict} ({count:,})' for verdict, count in verdicts)}." * bool(verdicts)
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
