import pytest

import rotorscope
from rotorscope.datasets import simulate_recording

BEARING_STATES = ("healthy", "inner", "outer", "ball")


@pytest.fixture(scope="session")
def recorded():
    """One simulated recording for each label and specimen."""

    def make(specimens, labels=BEARING_STATES, **options):
        return [simulate_recording(label, specimen=each, **options) for label in labels for each in specimens]

    return make


@pytest.fixture(scope="session")
def model(recorded):
    return rotorscope.train(recorded(range(4), seconds=3))


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("auto") / "bearings.rotor"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def share_right():
    def measure(model, recordings):
        results = rotorscope.diagnose(recordings, model, jobs=1)
        return sum(one.verdict == each.label for one, each in zip(results, recordings, strict=True)) / len(
            results
        )

    return measure
