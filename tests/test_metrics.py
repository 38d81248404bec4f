import numpy as np
import pytest
import scipy.stats
from scipy.special import softmax
from sklearn import metrics as reference

from raysenti.calibration import calibrated, fit_temperature
from raysenti.metrics import calibration_error, lead, score

CLASSES = ["negative", "neutral", "positive"]


def drawn(rows, seed):
    """Logits, and labels that truly follow them."""
    random = np.random.default_rng(seed)
    logits = random.normal(size=(rows, 3)) * 2
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("rows", [2, 5, 40, 1000])
def test_scores_agree_with_scikit_learn(rows):
    logits, labels = drawn(rows, seed=rows)
    probabilities, predicted = softmax(logits, axis=1), logits.argmax(axis=1)
    ours = score(probabilities, labels, np.arange(rows), CLASSES)

    assert ours["accuracy"] == pytest.approx(reference.accuracy_score(labels, predicted))
    assert ours["loss"] == pytest.approx(reference.log_loss(labels, probabilities, labels=[0, 1, 2]))
    assert ours["confusion"] == reference.confusion_matrix(labels, predicted, labels=[0, 1, 2]).tolist()
    each = reference.precision_recall_fscore_support(labels, predicted, labels=[0, 1, 2], average=None, zero_division=0)
    assert np.array([list(row.values()) for row in ours["per_class"].values()]) == pytest.approx(np.transpose(each))
    for average in ("macro", "weighted"):
        expected = reference.precision_recall_fscore_support(labels, predicted, average=average, zero_division=0)
        assert list(ours[average].values()) == pytest.approx(expected[:3])


def test_the_interval_widens_when_mistakes_come_by_film():
    films, labels = np.repeat(np.arange(20), 50), np.zeros(1000, int)
    probabilities = np.eye(3)[(films < 4).astype(int)]
    by_film = score(probabilities, labels, films, CLASSES)
    by_review = score(probabilities, labels, np.arange(1000), CLASSES)

    half_width = 1.96 * np.sqrt(0.8 * 0.2 / 1000)
    assert by_review["interval"] == pytest.approx([0.8 - half_width, 0.8 + half_width], abs=0.004)
    assert np.ptp(by_film["interval"]) > 5 * np.ptp(by_review["interval"])
    assert (by_film["resampled"], by_review["resampled"]) == ("films", "reviews")


def test_calibration_recovers_the_temperature():
    logits, labels = drawn(20_000, seed=0)
    temperature = fit_temperature(logits * 3, labels)
    assert temperature == pytest.approx(3, rel=0.05)
    assert calibration_error(calibrated(logits * 3, temperature), labels) < 0.015
    assert calibration_error(calibrated(logits * 3, 1), labels) > 0.1


def test_a_small_dev_set_without_mistakes_does_not_yield_certainty():
    logits, labels = np.array([[1.0, 0.0], [0.0, 1.0]] * 4), np.array([0, 1] * 4)
    assert calibrated(logits, fit_temperature(logits, labels)).max() == pytest.approx(0.9, abs=0.01)


def test_a_paired_lead_agrees_with_the_sign_test_and_weighs_films_as_one():
    right, other = np.repeat([[1, 0], [0, 1], [1, 1]], [60, 40, 900], axis=0).T.astype(bool)
    by_review = lead(right, other, np.arange(1000))
    assert by_review["lead"] == 0.02
    assert by_review["p"] == pytest.approx(scipy.stats.binomtest(60, 100).pvalue, abs=0.015)
    assert by_review["interval"] == pytest.approx([0.0004, 0.0396], abs=0.002)
    assert lead(right, other, np.arange(1000) // 20)["p"] > 0.9
