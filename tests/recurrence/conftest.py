import numpy as np
import pytest


def _vibration(kind, samples, seed=0):
    random, time = np.random.default_rng(seed), np.arange(samples)
    noise = random.standard_normal(samples)
    phase = (time + random.integers(100)) % 111
    ringing = np.exp(-phase / 9) * np.sin(1.7 * phase)
    return {
        "noise": noise,
        "tone": np.sin(time / 9.3) + 0.1 * noise,
        "impacts": ringing + 0.02 * noise,
        "spike": noise + 400 * (time == samples // 3),
        "two spikes": noise + 3000 * (time == 1) - 1100 * (time == samples // 2),
        "coarse": np.round(2 * noise) * 0.37,
        "drift": noise.cumsum(),
    }[kind]


@pytest.fixture(params=["noise", "tone", "impacts", "spike", "two spikes", "coarse", "drift"])
def windows_of(request):
    """Makes (count, samples) windows, once for each kind of signal."""
    return lambda samples, count=2: np.stack([_vibration(request.param, samples, n) for n in range(count)])
