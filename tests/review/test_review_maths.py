"""The sample, the shares of yes, and kappa."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from notestat.disclosure import MinCellSize
from notestat.review.agreement import joint_answers, kappa
from notestat.review.ppv import KEYS, Answered, ppv_table
from notestat.review.sample import draw, is_random_sample
from notestat.review.shareable import shareable_table, without_rare_strata

ELEVEN = MinCellSize(11)


def candidates(**sizes):
    assertions = [assertion for assertion, n in sizes.items() for _ in range(n)]
    lots = np.random.default_rng(0).permutation(len(assertions))
    return pd.DataFrame({"concept": "pain", "assertion": assertions, "lot": lots}).assign(item=lambda rows: rows.index)


def answered(*strata):
    """Each is a concept, an assertion, a group, its mentions, and answers as in `yyn-`, a patient each."""
    cells = pd.DataFrame([stratum[:4] for stratum in strata], columns=[*KEYS, "n_mentions"])
    rows = [(*stratum[:3], {"y": 1, "n": 0}.get(answer, np.nan)) for stratum in strata for answer in stratum[4]]
    items = pd.DataFrame(rows, columns=[*KEYS, "answer"])
    return Answered(cells, items.assign(patient_id=items.index, is_disputed=False))


@pytest.mark.parametrize(
    ("sizes", "n", "drawn"),
    [
        ({"affirmed": 90, "negated": 90, "family": 90}, 20, {"affirmed": 10, "negated": 5, "family": 5}),
        ({"affirmed": 90, "negated": 90, "family": 90}, 7, {"affirmed": 4, "negated": 1, "family": 2}),
        ({"affirmed": 3, "negated": 90, "family": 1}, 20, {"affirmed": 3, "negated": 5, "family": 1}),
        ({"affirmed": 90}, 20, {"affirmed": 20}),
        ({"negated": 90, "family": 90}, 20, {"negated": 10, "family": 10}),
        ({"affirmed": 5, "negated": 5}, 1, {"affirmed": 1}),
    ],
)
def test_half_are_affirmed_and_a_short_stratum_gives_all_it_has(sizes, n, drawn):
    mentions = candidates(**sizes)
    sample = draw(mentions, n)
    assert sample.assertion.value_counts().to_dict() == drawn
    assert sample.equals(draw(mentions[::-1], n))
    assert is_random_sample(mentions, mentions["item"].isin(sample["item"]))


def test_a_sample_is_one_of_any_part_of_its_mentions_and_not_of_more():
    mentions = candidates(affirmed=200, negated=200)
    half = mentions[::2]
    assert is_random_sample(half, half["item"].isin(draw(mentions, 40)["item"]))
    assert not is_random_sample(mentions, mentions["item"].isin(draw(half, 40)["item"]))


def test_the_ppv_of_a_concept_and_the_pooled_one():
    review = answered(
        ("a", "affirmed", "all", 900, "y" * 46 + "n" * 4 + "---"), ("b", "affirmed", "all", 100, "y" * 12 + "n" * 8)
    )
    rows = ppv_table(review).set_index("concept")
    columns = ["share_yes", "ci_low", "ci_high", "n_answers", "n_blank"]
    assert list(rows.loc["a", columns]) == pytest.approx([0.92, 0.80766, 0.97777, 50, 3], abs=5e-6)
    assert list(rows.loc["(all)", columns]) == pytest.approx([0.888, 0.77988, 0.95487, 70, 3], abs=5e-6)


@settings(max_examples=15, deadline=None)
@given(st.text("yn", min_size=1, max_size=30))
def test_the_true_mentions_lost_have_scipys_exact_interval(answers):
    row = ppv_table(answered(("a", "negated", "all", 70, answers))).query("assertion == 'negated'").iloc[0]
    exact = binomtest(answers.count("y"), len(answers))
    expected = [exact.statistic, *exact.proportion_ci()]
    assert [row.n_lost, row.lost_ci_low, row.lost_ci_high] == pytest.approx([70 * share for share in expected])


def test_a_group_weighs_its_own_mentions_and_a_concept_with_no_answer_takes_no_part():
    review = answered(
        ("a", "affirmed", "men", 30, "yy"),
        ("a", "affirmed", "women", 10, "yn"),
        ("b", "affirmed", "men", 10, "n"),
        ("c", "affirmed", "women", 50, "--"),
    )
    rows = ppv_table(review).set_index(["concept", "group"])
    assert rows.share_yes["(all)"].to_dict() == pytest.approx({"(all)": 0.6, "men": 0.75, "women": 0.5})
    assert list(rows.loc[("(all)", "(all)"), ["n_mentions", "n_represented", "n_blank"]]) == [100, 50, 2]
    assert rows.share_yes["c"].isna().all()


def test_nothing_shareable_depends_on_a_small_cell():
    def shared(n_rare, small_answers, small_group_answers):
        review = answered(
            ("a", "affirmed", "men", 500, "y" * 20 + "n"),
            ("a", "affirmed", "women", 400, small_group_answers),
            ("a", "negated", "men", 300, "n" * 12),
            ("a", "family", "men", 40, small_answers),
            ("b", "affirmed", "men", 60, small_answers),
            ("rare", "affirmed", "men", n_rare, "y" * n_rare),
        )
        strata = review.cells.assign(n_patients=review.cells.n_mentions)
        return shareable_table(without_rare_strata(review, strata, ELEVEN), ELEVEN)

    table = shared(3, "yyn", "yn")
    assert table.equals(shared(7, "nnn", "yn"))
    assert set(table.group) == {"(all)"}  # the men's share would give the women's away
    assert table.dropna(subset="share_yes")[["concept", "assertion"]].to_numpy().tolist() == [
        ["(all)", "affirmed"],
        ["(all)", "not affirmed"],
        ["a", "affirmed"],
        ["a", "negated"],
        ["a", "not affirmed"],
    ]


def test_small_samples_are_pooled_where_they_have_enough_patients_together():
    review = answered(*((concept, "affirmed", "all", 50, "yyyn") for concept in "abc"))
    assert shareable_table(review, ELEVEN).set_index("concept").share_yes.dropna().to_dict() == {"(all)": 0.75}
    assert shareable_table(review, MinCellSize(1)).equals(ppv_table(review))


def test_the_majority_decides_and_a_tie_is_half_a_yes():
    joint = joint_answers(pd.DataFrame([[1, 0, None], [1, 0, 0], [1, 1, 0], [None, 1, None], [None] * 3], dtype=float))
    np.testing.assert_array_equal(joint.answer, [0.5, 0, 1, 1, np.nan])
    assert list(joint.is_disputed) == [True, True, True, False, False]


def test_kappa_is_scikit_learns_and_its_interval_is_the_bootstraps():
    random = np.random.default_rng(0)
    first = pd.Series(random.random(2000) < 0.7).astype(float)
    second = first.where(random.random(2000) < 0.85, 1 - first)
    found = kappa(first, second)
    assert found.value == pytest.approx(cohen_kappa_score(first, second))

    tables = random.multinomial(2000, pd.crosstab(first, second, normalize=True).to_numpy().ravel(), 20_000) / 2000
    tables = tables.reshape(-1, 2, 2)
    by_chance = (tables.sum(axis=1) * tables.sum(axis=2)).sum(axis=1)
    kappas = (np.trace(tables, axis1=1, axis2=2) - by_chance) / (1 - by_chance)
    assert found[1:] == pytest.approx(np.quantile(kappas, [0.025, 0.975]), abs=0.002)


def test_kappa_where_reviewers_never_disagree():
    mixed = pd.Series([0.0, 1.0] * 10)
    assert kappa(mixed, mixed) == pytest.approx((1, 2 * 0.025 ** (1 / 20) - 1, 1))
    assert np.isnan(kappa(mixed * 0, mixed * 0)).all()
    assert kappa(mixed, mixed * 0).ci_high > kappa(mixed, mixed * 0).value == 0
