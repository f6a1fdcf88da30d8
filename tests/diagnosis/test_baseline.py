from dataclasses import replace

import numpy as np
import pytest

import rotorscope
from rotorscope.datasets import LABELS, simulate_recording


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    path = tmp_path_factory.mktemp("baseline") / "m.rotor"
    rotorscope.train([simulate_recording("healthy", seconds=4, seed=seed) for seed in range(3)]).save(path)
    return rotorscope.load(path)


@pytest.fixture
def later():
    return simulate_recording("healthy", seconds=1, seed=9)


@pytest.mark.parametrize("label", LABELS)
def test_every_fault_is_anomalous(baseline, label):
    result = rotorscope.diagnose(simulate_recording(label, seed=9), baseline)
    assert result.verdict == ("healthy" if label == "healthy" else "anomalous")
    assert (result.score > 1) == result.fault == (label != "healthy")
    assert "probabilities" not in result.to_dict()


def test_names_the_band_that_changed(baseline, later):
    whine = 0.2 * np.sin(2 * np.pi * 1234 * np.arange(len(later)) / later.rate)[:, None]
    result = rotorscope.diagnose(replace(later, source=later.samples + whine), baseline)
    assert result.verdict == "anomalous"
    assert result.evidence[0].values["low_hz"] < 1234 < result.evidence[0].values["high_hz"]


def test_one_knock_is_not_an_anomaly(baseline, later):
    samples = later.samples.copy()
    samples[5000:5020, 0] += 30 * samples.std() * (-1) ** np.arange(20)
    assert rotorscope.diagnose(replace(later, source=samples), baseline).verdict == "healthy"


def test_a_silent_machine_is_not_called_healthy(baseline, later):
    result = rotorscope.diagnose(replace(later, source=later.samples / 100), baseline)
    assert result.verdict == "anomalous"
    assert "stopped" in result.evidence[0].text


def test_each_speed_has_its_own_levels():
    model = rotorscope.train([simulate_recording("healthy", rpm=rpm, seconds=4) for rpm in (900, 3000)])
    slow = simulate_recording("healthy", rpm=900, seed=1)
    tested = [slow, simulate_recording("healthy", rpm=1800, seed=1), replace(slow, source=4 * slow.samples)]
    assert [one.verdict for one in rotorscope.diagnose(tested, model)] == ["healthy", "healthy", "anomalous"]
