"""The fits against a literal, slow version, and where the likelihood has no maximum."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pandas.testing import assert_frame_equal

from notestat.rate_models.design import Design, Redundancy, find_redundancy
from notestat.rate_models.tables import ESTIMATE
from tests.rates.studies import as_rows, draw_study, fit, is_text

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def literal_ratio(notes, *, by="group", unit="note", adjust=()):
    """B against A: statsmodels' fit on a row a note, and then the formulas as they are printed."""
    terms = [pd.get_dummies(notes[name], drop_first=True) if is_text(notes[name]) else notes[name] for name in adjust]
    x = pd.concat([pd.get_dummies(notes[by]), *terms], axis=1).to_numpy(float)
    if unit == "word":
        model = sm.GLM(notes.y.to_numpy(), x, sm.families.Poisson(), offset=np.log(notes.n_words / 1000))
    else:
        model = sm.GLM(np.sign(notes.y.to_numpy()), x, sm.families.Binomial())
    fitted = model.fit(tol=1e-13)
    w = model.family.variance(fitted.mu)
    H = (x.T * w) @ x
    c = np.zeros(len(H))
    c[:2] = -1, 1

    def one_way(*keys):
        variance = 0
        shares = []
        for rows in notes.groupby(list(keys)).indices.values():
            H_g = (x[rows].T * w[rows]) @ x[rows]
            s_g = x[rows].T @ (model.endog - fitted.mu)[rows]
            variance += (c @ np.linalg.pinv(H - H_g, 1e-12) @ s_g) ** 2
            shares.append(c @ np.linalg.inv(H) @ H_g @ np.linalg.inv(H) @ c)
        return variance, np.sum(shares) ** 2 / np.sum(np.square(shares))

    patient, author, pair = one_way("patient_id"), one_way("author_id"), one_way("patient_id", "author_id")
    variance = max(patient[0], author[0], patient[0] + author[0] - pair[0])
    return [np.exp(c @ fitted.params), np.sqrt(variance), min(patient[1], author[1])]


def ratio_of_b(tables, adjusted=True):
    return tables.ratios.set_index(["group", "adjusted"]).loc["B", adjusted]


def numbers(ratio):
    return list(ratio[["estimate", "se", "df"]])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("by", ["group", "shift"])
@pytest.mark.parametrize("unit", ["note", "word"])
def test_ratios_are_the_literal_ones(seed, by, unit):
    notes = draw_study(seed)
    adjust = ["age", "site", "note_type", "pain"]
    tables = fit(notes, by=by, unit=unit, adjust=adjust)
    assert numbers(ratio_of_b(tables)) == pytest.approx(literal_ratio(notes, by=by, unit=unit, adjust=adjust))
    assert numbers(ratio_of_b(tables, False)) == pytest.approx(literal_ratio(notes, by=by, unit=unit))


def test_a_level_that_one_cluster_holds_takes_the_pseudo_inverse():
    notes = draw_study(2)
    two_notes = notes.groupby(["patient_id", "author_id"]).filter(lambda own: len(own) == 2 and own.y.sum() == 1)
    notes.loc[two_notes.index[two_notes.patient_id == two_notes.patient_id.iloc[0]], "note_type"] = "rare"
    notes.loc[notes.author_id == 3, "site"] = "south"
    adjust = ["age", "site", "note_type"]
    assert numbers(ratio_of_b(fit(notes, adjust=adjust))) == pytest.approx(literal_ratio(notes, adjust=adjust))


def test_copying_every_note_adds_no_information():
    notes = draw_study(3)
    once, thrice = (fit(pd.concat([notes] * n), adjust=["age", "site"]).ratios for n in (1, 3))
    assert_frame_equal(once, thrice)


def test_a_covariates_units_and_a_redundant_one_change_nothing():
    notes = draw_study(4)
    notes = notes.assign(born=1e9 - 3e7 * notes.age, region=notes.site == "east", country="x")
    plain = fit(notes, adjust=["age", "site"])
    for ours, theirs in zip(fit(notes, adjust=["born", "region", "site", "age", "country"]), plain, strict=True):
        assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("limit", [0, 1])
@pytest.mark.parametrize("covariate", ["note_type", "is_consult"])
def test_a_level_with_one_outcome_leaves_the_fit_and_stays_in_the_rate(limit, covariate):
    notes = draw_study(5)
    notes["is_consult"] = (notes.note_type == "consult").astype(int)
    notes.loc[notes.is_consult == 1, "y"] = limit
    tables = fit(notes, adjust=["age", covariate])
    others = fit(notes[notes.is_consult == 0], adjust=["age", covariate])
    assert numbers(ratio_of_b(tables)) == pytest.approx(numbers(ratio_of_b(others)))
    share = notes.is_consult.mean()
    assert list(tables.rates.adjusted_rate) == pytest.approx(
        list(share * limit + (1 - share) * others.rates.adjusted_rate)
    )


def test_every_row_having_a_mention_mirrors_none_having_one():
    notes = draw_study(6)
    notes.loc[notes.group == "C", "y"] = 0
    none, every = (fit(notes.assign(y=y), adjust=["age"]) for y in (notes.y, 1 - np.sign(notes.y)))
    assert list(none.ratios.status) == list(every.ratios.status) == ["tested", "rare_in_group"] * 2
    assert list(every.rates.ci_low) == pytest.approx(list(1 - none.rates.ci_high))
    assert list(every.rates.adjusted_rate) == pytest.approx(list(1 - none.rates.adjusted_rate))
    assert ratio_of_b(every).estimate == pytest.approx(1 / ratio_of_b(none).estimate)


@pytest.mark.parametrize("unit", ["note", "patient", "word"])
def test_a_concept_with_no_mention_has_a_status_and_rates_of_zero(unit):
    tables = fit(draw_study(7).assign(y=0), unit=unit, adjust=["age"], by_period=True)
    assert set(tables.ratios.status) == {"rare_in_reference"}
    assert tables.ratios[ESTIMATE].isna().all(axis=None)
    assert (tables.rates.rate == 0).all()
    assert list(tables.rates.adjusted_rate.dropna()) == [0, 0, 0]


@pytest.mark.parametrize("y", ["age > 62", "(pain == 0) * y", "(age > 55 + 10 * (site == 'east'))"])
def test_separation_gives_a_status_and_no_number(y):
    notes = draw_study(8)
    tables = fit(notes.assign(y=notes.eval(y, engine="python").astype(int)), adjust=["age", "pain", "site"])
    assert ratio_of_b(tables, adjusted=False).status == "tested"
    assert ratio_of_b(tables).status == "not_converged"
    assert ratio_of_b(tables)[ESTIMATE].isna().all()
    assert tables.rates.adjusted_rate.isna().all()


def test_a_rare_level_with_a_high_rate_converges():
    notes = draw_study(9, n_notes=3000, n_patients=60)
    notes["y"] *= notes.index % 20 == 0
    notes.loc[:9, ["note_type", "y"]] = "rare", 1
    notes.loc[0, "y"] = 0
    expected = literal_ratio(notes, adjust=["note_type"])
    assert numbers(ratio_of_b(fit(notes, adjust=["note_type"]))) == pytest.approx(expected)


def test_groups_that_meet_only_in_a_level_with_no_mention_are_not_compared():
    notes = draw_study(10)
    notes["note_type"] = np.where(notes.pain == 0, "shared", np.where(notes.group == "B", "own", "other"))
    notes.loc[notes.pain == 0, "y"] = 0
    tables = fit(notes, adjust=["note_type"])
    assert list(tables.ratios.status[tables.ratios.adjusted]) == ["not_estimable", "tested"]
    assert tables.rates.adjusted_rate.isna().all()


def test_patients_who_are_all_alike_give_no_test():
    notes = pd.concat(
        draw_study(11).head(4).assign(patient_id=n, group="AB"[n % 2], y=[1, n % 2, 0, 0]) for n in range(8)
    )
    ratio = ratio_of_b(fit(notes, authors=False), adjusted=False)
    assert (ratio.status, ratio.estimate) == ("no_variance", pytest.approx(3))
    assert np.isnan(ratio.p_value)


def test_unsigned_notes_are_clustered_with_their_patients_other_unsigned_ones():
    notes = draw_study(12)
    is_unsigned = notes.note_type == "consult"
    unsigned = notes.assign(author_id=notes.author_id.mask(is_unsigned))
    own_author = notes.assign(author_id=notes.author_id.mask(is_unsigned, 100 + notes.patient_id))
    assert numbers(ratio_of_b(fit(unsigned, adjust=["age"]))) == pytest.approx(
        literal_ratio(own_author, adjust=["age"])
    )


def test_what_is_wrong_with_the_covariates_is_found():
    notes = draw_study(13)
    notes = notes.assign(country="x", months=12 * notes.age, clinic=notes.group + notes.site)
    notes["rest"] = (notes.group == "B") - notes.age

    def found(*adjust):
        return find_redundancy(Design.of(as_rows(notes, adjust=adjust), 3, [is_text(notes[name]) for name in adjust]))

    assert found("age", "site", "pain") == Redundancy(None, [], [])
    assert found("country", "age", "months") == Redundancy(None, [0], [2])
    assert found("age", "clinic").confounded == 1
    assert found("rest", "site", "age").confounded == 2
