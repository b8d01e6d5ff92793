import numpy as np
import pytest
from scipy.special import expit

from notestat.coding.denials import Denials, choose_rule, find_exempt
from notestat.coding.likeness import Lengths, new_word_warnings
from notestat.coding.stacking import fit_ensemble


def test_the_ensemble_finds_the_weights_that_made_the_codes():
    random = np.random.default_rng(0)
    linear, network = 2 * random.normal(size=(2, 2000, 10))
    truth = random.random(linear.shape) < expit(0.2 * linear + 0.9 * network - 1)
    assert fit_ensemble(linear, network, truth) == pytest.approx({"linear": 0.2, "network": 0.9, "shift": -1}, abs=0.05)
    assert fit_ensemble(-linear, network, truth)["linear"] == 0


def test_the_strictest_rule_is_taken_that_is_not_clearly_worse():
    random = np.random.default_rng(0)
    truth = random.random((2000, 5)) < 0.3
    good, poor = (random.normal(size=truth.shape) + skill * truth for skill in (2, 0))
    a_little_worse = good - random.random(truth.shape) * truth

    def rule(with_all, affirmed):
        return choose_rule(truth, lambda only: affirmed if only else with_all, np.zeros(5, bool), np.arange(2000))

    assert [rule(good, good), rule(poor, good), rule(good, a_little_worse), rule(good, poor)] == [
        "drop",
        "drop",
        "limit",
        "keep",
    ]


def test_denied_words_add_little_except_to_the_codes_that_rest_on_them():
    truth = np.eye(3, dtype=bool).repeat(5, axis=0)
    with_all = np.where(truth, 5.0, -5.0)
    affirmed = np.where([True, False, False], -5.0, with_all)
    affirmed[5, 1] = -5

    def log_odds(only):
        return affirmed if only else with_all

    is_exempt = find_exempt(["R69", "J18", "Z803"], truth, log_odds)
    assert is_exempt.tolist() == [True, False, True]
    for rule, expected in {"drop": -5, "limit": -4, "keep": 5}.items():
        ruled = Denials(rule, is_exempt).apply(log_odds)
        assert (ruled[5, 1], ruled[0, 0], ruled[6, 1]) == (expected, 5, 5)


def test_many_new_words_are_warned_of():
    assert [len(new_word_warnings(n_known, 1000, 0.94)) for n_known in (930, 860)] == [0, 1]


def test_only_lengths_far_from_trainings_are_warned_of():
    lengths = np.random.default_rng(0).lognormal(5, 0.5, 1000).astype(int)
    usual = Lengths.of(lengths)
    assert usual.warnings(*usual.count_unusual(lengths), 1000) == []
    assert usual.count_unusual([3, 150, 5000, 9000]) == (1, 2)
    assert "1 is far shorter" in usual.warnings(1, 0, 4)[0]
