"""The signal checks, and `inspect`."""

import numpy as np
import pytest
import scipy.stats

import rotorscope
from rotorscope import InputError, Recording
from rotorscope.dsp.checks import distinct_fingerprints, require_usable
from rotorscope.errors import DeadSensorError

NOISE = np.random.default_rng(0).normal(size=12000)
SINE = np.sin(np.arange(12000) * 0.0731)


def recording(samples, name="a"):
    return Recording.from_array(samples, 1000, name=name)


def with_stretch(samples, value, length=200):
    changed = samples.copy()
    changed[3000 : 3000 + length] = value
    return changed


@pytest.mark.parametrize("block", [1 << 20, 1001])
def test_statistics_equal_scipys(monkeypatch, block):
    monkeypatch.setattr("rotorscope.recording.BLOCK_VALUES", block)
    samples = np.c_[1e4 + NOISE**3 + np.linspace(0, 9, 12000), 1e-12 * SINE]
    for channel, values in zip(rotorscope.inspect(recording(samples)).channels, samples.T, strict=True):
        expected = (
            values.mean(),
            values.std(),
            np.abs(values - values.mean()).max(),
            scipy.stats.kurtosis(values) + 3,
        )
        assert (channel.mean, channel.std, channel.peak, channel.kurtosis) == pytest.approx(
            expected, rel=1e-9, abs=0
        )


@pytest.mark.parametrize(
    ("samples", "problems"),
    [
        (NOISE, []),
        (SINE, []),
        (np.round(8 * NOISE), []),
        (np.round(2000 * SINE), []),
        (np.clip(NOISE, -3, 3), ["clipping"]),
        (np.minimum(SINE, 0.9), ["clipping"]),
        (with_stretch(NOISE, 0), ["dropouts"]),
        (with_stretch(NOISE + 9, 0), ["dropouts"]),
        (with_stretch(NOISE, NOISE[2999], 40), ["dropouts"]),
        (np.full(12000, 0.1), ["dead"]),
        (np.r_[NOISE[:100], np.zeros(11900)], ["dead"]),
    ],
)
def test_problems(samples, problems):
    assert rotorscope.inspect(recording(samples)).channels[0].problems == problems


def test_the_report_gives_the_level_and_says_where():
    report = require_usable(recording(np.c_[with_stretch(NOISE, 0), 3 * NOISE, 1e-4 * NOISE]))
    assert report.level == pytest.approx(3 * NOISE.std())
    assert "0.2 s in all, first at 3.000 s" in report.warnings[0]
    assert "Channel 3 is 30000 times weaker" in report.warnings[1]


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_a_bad_value_is_located(value):
    with pytest.raises(InputError, match=r"a: channel 2 .* at sample 3001"):
        require_usable(recording(np.c_[NOISE, with_stretch(NOISE, value, 1)]))


def test_one_dead_channel_is_refused():
    with pytest.raises(DeadSensorError, match="Channel 2"):
        require_usable(recording(np.c_[NOISE, np.zeros(12000)]))


def test_a_copy_under_another_name_and_type_is_found():
    with pytest.raises(InputError, match="c is a duplicate of a"):
        distinct_fingerprints([recording(NOISE), recording(SINE, "b"), recording(np.float32(NOISE), "c")])


def test_parts_of_a_file_may_touch_or_use_other_channels_but_not_overlap():
    whole = recording(np.c_[NOISE, SINE])
    first, second = whole.select([0]), whole.select([1])
    assert (
        len(distinct_fingerprints([first.part(0, 5000), first.part(5000, 9000), second.part(10, 9000)])) == 3
    )
    for start, stop in [(4990, 9000), (0, 9000), (100, 200)]:
        with pytest.raises(InputError, match="overlap"):
            distinct_fingerprints([first.part(start, stop), first.part(0, 5000)])


def test_inspect_reports_each_file_and_goes_on_past_a_bad_one(cli, tmp_path):
    np.save(tmp_path / "a.npy", np.c_[np.arange(12000) / 1000, NOISE, np.zeros(12000)])
    outcome = cli("inspect", tmp_path / "gone.npy", tmp_path / "a.npy", "--json")
    assert (outcome.status, "gone.npy" in outcome.err) == (2, True)
    (result,) = outcome.objects
    live, dead = result["channels"]
    assert (result["rate"], live["column"], live["samples"], live["std"]) == (
        1000,
        2,
        12000,
        pytest.approx(NOISE.std()),
    )
    assert (dead["problems"], dead["kurtosis"]) == (["dead"], None)
    outcome = cli("inspect", tmp_path / "a.npy")
    assert (outcome.status, "1000 Hz, 12 s" in outcome.out, "dead sensor" in outcome.out) == (0, True, True)
