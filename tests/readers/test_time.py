"""Time columns: units, rounding, jitter and gaps."""

import numpy as np
import pytest

import rotorscope
from rotorscope import InputError

NOISE = np.random.default_rng(0).normal(size=20000).round(5)


@pytest.fixture
def read(tmp_path):
    def write_and_read(times, values=None, *, heading="time", form="%.9f", **options):
        rows = np.column_stack([times, NOISE[: len(times)] if values is None else values])
        np.savetxt(tmp_path / "a.csv", rows, [form, "%.5f"], ",", header=f"{heading},x", comments="")
        return rotorscope.read(tmp_path / "a.csv", **options)

    return write_and_read


@pytest.mark.parametrize("rate", [100, 800, 1000, 1024, 3200, 25600, 44100, 100000])
@pytest.mark.parametrize("form", ["%.3f", "%.4f", "%.6f", "%g", "%.4e"])
def test_rounded_stamps_give_the_rate_and_leave_the_samples_alone(read, rate, form):
    recording = read(np.arange(20000) / rate, form=form)
    assert recording.rate == pytest.approx(rate, rel=2e-3 if (rate, form) == (44100, "%.3f") else 1e-4)
    assert (recording.gaps, recording.warnings) == ((), ())
    np.testing.assert_array_equal(recording.samples[:, 0], NOISE)


def test_single_precision_stamps_are_even(read):
    recording = read(np.arange(20000, dtype=np.float32) / np.float32(12000) + np.float32(50))
    np.testing.assert_array_equal(recording.samples[:, 0], NOISE)


@pytest.mark.parametrize(
    ("heading", "start", "second"),
    [
        ("Time (ms)", 0, 1e3),
        ("t_us", 77, 1e6),
        ("timeMs", 0, 1e3),
        ("t/ms", -5, 1e3),
        ("Time in s", 0, 1),
        ("timestamp", 1.7e9, 1),
        ("timestamp", 1.7e12, 1e3),
        ("timestamp", 1.7e15, 1e6),
    ],
)
@pytest.mark.parametrize("rate", [200, 1000])
def test_the_unit_comes_from_the_heading_or_the_epoch(read, heading, start, second, rate):
    assert read(start + np.arange(2000) / rate * second, heading=heading, form="%.3f").rate == rate


@pytest.mark.parametrize("rate", [100, 12000])
def test_milliseconds_without_a_unit_are_never_taken_for_seconds(read, rate):
    times = np.arange(2000) / rate * 1e3
    with pytest.raises(InputError, match=f"{rate} Hz if milliseconds"):
        read(times)
    assert read(times, rate=rate).rate == rate


def test_whole_second_stamps_need_a_rate_but_still_check_it(read):
    times = np.arange(20000) // 5000
    with pytest.raises(InputError, match="too coarse"):
        read(times)
    assert len(read(times, rate=5000)) == 20000
    with pytest.raises(InputError, match="contradicts"):
        read(times, rate=50000)


@pytest.mark.parametrize(("jitter", "form"), [(0.05, "%.9f"), (0.3, "%.9f"), (0.2, "%.3f")])
def test_a_phones_uneven_stamps_are_resampled(read, jitter, form):
    times = (np.arange(4000) + np.random.default_rng(1).uniform(-jitter, jitter, 4000)) / 100
    times = np.array([float(form % time) for time in times])
    recording = read(times, np.sin(2 * np.pi * 11 * times), form=form)
    assert recording.rate == pytest.approx(100, rel=1e-4)
    expected = np.sin(2 * np.pi * 11 * (times[0] + np.arange(len(recording)) / recording.rate))
    np.testing.assert_allclose(recording.samples[:-1, 0], expected[:-1], atol=0.02)
    assert "resampled" in recording.warnings[0]


def test_a_nominal_rate_is_accepted_for_a_phone(read):
    times = np.cumsum(np.random.default_rng(1).uniform(0.9, 1.1, 4000)) / 98
    recording = read(times, np.sin(2 * np.pi * 5 * times), rate=100)
    assert recording.duration == pytest.approx(times[-1], abs=0.03)


@pytest.mark.parametrize("jitter", [0, 0.2])
def test_a_gap_is_not_bridged(read, jitter):
    times = (np.r_[0:1000, 1500:3000] + np.random.default_rng(2).uniform(-jitter, jitter, 2500)) / 1000
    recording = read(times)
    assert recording.rate == pytest.approx(1000, rel=1e-4)
    assert [len(run) for run in recording.runs()] == pytest.approx([1000, 1500], abs=1)
    assert "gap" in recording.warnings[-1]


@pytest.mark.parametrize(
    ("heading", "step", "form"), [("time", 1e-3, "%.3f"), ("time", 1 / 12000, "%.6f"), ("n", 1, "%d")]
)
def test_one_lost_row_is_a_gap(read, heading, step, form):
    recording = read(np.r_[0:700, 701:2000] * step, heading=heading, form=form, rate=1 / step)
    assert recording.gaps == (700,)


def test_a_clock_that_restarts_is_a_gap(read):
    assert read(np.r_[0:700, 0:900] / 1000).gaps == (700,)


def test_a_counter_that_wraps_is_neither_a_signal_nor_a_gap(read):
    recording = read(np.arange(5000) % 256, heading="packet", rate=1000)
    assert (recording.channel_names, recording.gaps) == (["x"], ())


def test_packet_stamps_leave_the_samples_alone(read):
    arrivals = (np.arange(200) + np.random.default_rng(3).uniform(-0.1, 0.1, 200)) * 0.1
    recording = read(np.repeat(arrivals, 100))
    assert recording.rate == pytest.approx(1000, rel=2e-3)
    np.testing.assert_array_equal(recording.samples[:, 0], NOISE)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (np.arange(500)[::-1] / 1000, "backwards"),
        (np.random.default_rng(4).permutation(500) / 1000, "backwards"),
        (np.cumsum(np.random.default_rng(4).exponential(1e-3, 500)), "too uneven"),
        (np.r_[np.arange(499) / 1000, np.nan], "NaN"),
    ],
)
def test_unusable_stamps_are_refused(read, times, cause):
    with pytest.raises(InputError, match=cause):
        read(times)


def test_a_time_column_cannot_be_asked_for(read):
    with pytest.raises(InputError, match="time is a time column"):
        read(np.arange(500) / 1000, channel=1)


@pytest.mark.parametrize("lost", [0, 1, 400])
def test_long_time_columns_are_checked_in_blocks(read, monkeypatch, lost):
    monkeypatch.setattr("rotorscope.readers.spacing.BLOCK_VALUES", 1000)
    recording = read(np.r_[0:7000, 7000 + lost : 12000] / 25600, form="%.7f")
    assert (recording.rate, recording.gaps) == (25600, (7000,) if lost else ())
