import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from rotorscope import InputError, NetworkClassifier
from rotorscope.dsp.windows import all_windows


@parametrize_with_checks([NetworkClassifier(epochs=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def cut(recordings):
    windows = [all_windows(recording, rate=4000, length=300, hop=110).samples for recording in recordings]
    return np.concatenate(windows), np.repeat([recording.label for recording in recordings], len(windows[0]))


@pytest.mark.parametrize(("method", "channels", "epochs"), [("rrp-dcnn", 2, 8), ("rbp-dsd-cnn-small", 1, 4)])
def test_it_classifies_new_windows(three_classes, method, channels, epochs):
    classifier = NetworkClassifier(method, epochs=epochs).fit(
        *cut(three_classes(channels=channels, seconds=2))
    )
    windows, labels = cut(three_classes(channels=channels, seconds=0.5, seed=1))
    assert classifier.score(windows, labels) > 0.9
    with pytest.raises(InputError, match="shape"):
        classifier.predict(windows[..., :100])
