import numpy as np
import pytest
from scipy.special import expit

from notestat.coding.denials import is_dropping_worse
from notestat.coding.likeness import Lengths
from notestat.coding.stacking import fit_ensemble


def test_the_ensemble_finds_the_weights_that_made_the_codes():
    random = np.random.default_rng(0)
    linear, network = 2 * random.normal(size=(2, 2000, 10))
    truth = random.random(linear.shape) < expit(0.2 * linear + 0.9 * network - 1)
    assert fit_ensemble(linear, network, truth) == pytest.approx({"linear": 0.2, "network": 0.9, "shift": -1}, abs=0.05)
    assert fit_ensemble(-linear, network, truth)["linear"] == 0


def test_denied_words_are_kept_only_where_dropping_them_is_clearly_worse():
    random = np.random.default_rng(0)
    truth = random.random((300, 5)) < 0.3
    good, poor = (random.normal(size=truth.shape) + skill * truth for skill in (2, 1))
    pairs = [(good, poor), (good, good), (poor, good)]
    assert [is_dropping_worse(truth, *pair, np.arange(300)) for pair in pairs] == [True, False, False]


def test_only_lengths_far_from_trainings_are_warned_of():
    lengths = np.random.default_rng(0).lognormal(5, 0.5, 1000).astype(int)
    usual = Lengths.of(lengths)
    assert usual.warnings(*usual.count_unusual(lengths), 1000) == []
    assert usual.count_unusual([3, 150, 5000, 9000]) == (1, 2)
    assert "1 is far shorter" in usual.warnings(1, 0, 4)[0]
