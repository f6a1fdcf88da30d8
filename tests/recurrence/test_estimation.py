import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from rotorscope import InputError
from rotorscope.recurrence import embed, estimate_delay, estimate_dimension

NOISE = np.random.default_rng(0).standard_normal(5000)


@pytest.fixture(scope="module")
def lorenz():
    def slope(state, _):
        x, y, z = state
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    return odeint(slope, [1, 1, 1], np.arange(31_000) * 0.01)[1000:, 0]


@pytest.fixture(scope="module")
def henon():
    series = [0, 0.1]
    for _ in range(5100):
        series.append(1 - 1.4 * series[-1] ** 2 + 0.3 * series[-2])
    return np.array(series[100:])


def quantised(series, bits):
    return np.round((series - series.min()) / np.ptp(series) * (2**bits - 1)).astype(np.int16)


@pytest.mark.parametrize("part", [slice(None), slice(10_000), slice(20_000, 25_000), slice(3000)])
@pytest.mark.parametrize("bits", [None, 8])
def test_lorenz_has_the_published_delay_and_dimension(lorenz, part, bits):
    series = quantised(lorenz[part], bits) if bits else lorenz[part]
    found = estimate_delay(series)
    assert found.at_minimum
    assert 15 <= found.delay <= 19
    before, at, after = found.mutual_information[found.delay - 1 : found.delay + 2]
    assert before > at <= after
    cao = estimate_dimension(series, delay=found.delay)
    assert (cao.dimension, cao.saturated, cao.deterministic) == (3, True, True)


@pytest.mark.parametrize("bits", [None, 8, 5])
def test_henon_has_delay_one_and_dimension_two(henon, bits):
    series = quantised(henon, bits) if bits else henon
    found = estimate_delay(series)
    assert (found.delay, found.at_minimum) == (1, False)
    cao = estimate_dimension(series, delay=1)
    assert (cao.dimension, cao.deterministic) == (2, True)


@pytest.mark.parametrize("period", [12, 40, 63.7])
@pytest.mark.parametrize("bits", [3, 14])
def test_a_tone_unfolds_at_a_quarter_period_in_two_dimensions(period, bits):
    tone = quantised(np.sin(2 * np.pi * np.arange(5000) / period + 0.1), bits)
    delay = estimate_delay(tone).delay
    assert delay == pytest.approx(period / 4, rel=0.2)
    assert estimate_dimension(tone, delay=delay).dimension == 2


def test_mutual_information_of_gaussian_pairs_is_near_its_formula():
    series = lfilter([1], [1, -0.9], np.random.default_rng(0).standard_normal(60_000))
    lags = np.arange(3, 12)
    expected = -0.5 * np.log2(1 - 0.9 ** (2 * lags))
    np.testing.assert_allclose(estimate_delay(series).mutual_information[lags], expected, atol=0.03)


def test_without_a_minimum_the_rule_is_stated():
    found = estimate_delay(lfilter([1], [1, -0.9], NOISE))
    assert not found.at_minimum
    assert found.delay == pytest.approx(-1 / np.log(0.9), abs=2)
    assert "autocorrelation" in found.reason
    ramp = estimate_delay(np.arange(5000), max_delay=200)
    assert (ramp.delay, ramp.at_minimum, len(ramp.mutual_information)) == (200, False, 201)
    assert "longest tried" in ramp.reason


def test_noise_is_called_noise():
    assert estimate_delay(NOISE).delay == 1
    cao = estimate_dimension(NOISE, delay=1)
    assert not cao.deterministic
    assert "noise" in cao.reason
    low = estimate_dimension(NOISE, delay=1, max_dimension=3)
    assert (low.dimension, low.saturated) == (3, False)


def test_a_constant_signal_is_called_constant():
    found, cao = estimate_delay(np.full(500, 7)), estimate_dimension(np.full(500, 7), delay=1)
    assert (found.delay, cao.dimension) == (1, 1)
    assert "constant" in found.reason
    assert "constant" in cao.reason
    assert np.isfinite([*found.mutual_information, *cao.e1, *cao.e2]).all()


def test_an_impulse_does_not_hide_the_minimum(lorenz):
    series = lorenz[:10_000] + 5000 * (np.arange(10_000) == 500)
    assert 15 <= estimate_delay(series).delay <= 19


def test_cao_curves_follow_their_definition():
    series, delay, points = NOISE[:260], 2, 250
    growth, spread = [], []
    for dimension in range(1, 6):
        vectors = embed(series, dimension=dimension + 1, delay=delay)[0, :points]
        apart = cdist(vectors[:, :-1], vectors[:, :-1], "chebyshev")
        apart[np.abs(np.subtract.outer(range(points), range(points))) < 3] = np.inf
        gaps = np.abs(vectors - vectors[apart.argmin(axis=1)])
        growth.append(np.mean(gaps.max(axis=1) / apart.min(axis=1)))
        spread.append(gaps[:, -1].mean())
    cao = estimate_dimension(series, delay=delay, max_dimension=4)
    np.testing.assert_allclose(cao.e1, np.divide(growth[1:], growth[:-1]), rtol=0.01)
    np.testing.assert_allclose(cao.e2, np.divide(spread[1:], spread[:-1]), rtol=0.01)


@pytest.mark.parametrize(
    ("signal", "message"),
    [(NOISE[:10], "32 samples"), (NOISE.reshape(-1, 2), "one channel"), (NOISE * np.nan, "NaN")],
)
def test_unusable_signals_are_refused(signal, message):
    with pytest.raises(InputError, match=message):
        estimate_delay(signal)
    with pytest.raises(InputError, match=message):
        estimate_dimension(signal, delay=1)


def test_a_delay_too_long_for_the_signal_is_refused():
    with pytest.raises(InputError, match="100 samples is too short"):
        estimate_dimension(NOISE[:100], delay=40)
