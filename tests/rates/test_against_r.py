"""The maths against R's values: the small study in tests/reference/rates, and the larger shared one."""

from pathlib import Path

import pandas as pd
import pytest

from notestat.rate_models.tables import DENOMINATORS, ESTIMATE, NUMERATORS, TEST
from tests.rates.studies import KEYS, assert_has_rows, assert_has_rs_values, fit, long_rates, read_study

SMALL_STUDY = Path(__file__).parents[1] / "reference" / "rates"


def covariates_for(unit):
    return ["age", "insurance"] if unit == "patient" else ["age", "insurance", "note_type"]


def test_the_small_study_has_rs_rates_ratios_and_differences():
    notes, concepts = read_study(SMALL_STUDY)
    cases = pd.read_csv(SMALL_STUDY / "expected.csv").groupby(["unit", "cluster"])
    assert len(cases) == 6
    for (unit, cluster), expected in cases:
        tables = fit(notes, concepts, unit=unit, adjust=covariates_for(unit), authors="author" in cluster)
        assert_has_rs_values(tables, expected)


@pytest.mark.parametrize("by", ["group", "period"])
def test_the_shared_study_has_every_value_of_rs(shared, by):
    folder = shared / "reference" / "rates"
    notes, concepts = read_study(folder)
    every = pd.read_csv(folder / "expected.csv", dtype={"period": str, "group": str})
    for (unit, cluster), expected in every[every.by == by].groupby(["unit", "cluster"]):
        adjust = covariates_for(unit) + (["group"] if by == "period" else [])
        options = {"unit": unit, "adjust": adjust, "authors": "author" in cluster, "by_period": by == "group"}
        tables = fit(notes, concepts, by=by, **options)
        ratios = expected[expected.reference.notna()]
        assert_has_rows(tables.ratios, ratios, KEYS, [*ESTIMATE, *TEST])
        assert tables.ratios.set_index(KEYS).status.to_dict() == ratios.set_index(KEYS).status.to_dict()
        columns = [*DENOMINATORS, *NUMERATORS, "estimate", "ci_low", "ci_high"]
        assert_has_rows(long_rates(tables.rates), expected[expected.reference.isna()], [*KEYS, "period"], columns)
