"""No small count can be read from the shareable tables, or worked out from their totals."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from notestat.disclosure import MinCellSize
from notestat.groups import Groups
from notestat.rate_models.small_cells import SmallCells
from notestat.rate_models.table_one import OTHER_LEVELS, TableOne, Variable
from tests.rates.studies import as_rows, draw_study, fit

CONCEPTS = ["y", "rare", "nearly_all", "any"]


@pytest.fixture(scope="module", params=["note", "patient", "word"])
def cells(request):
    rng = np.random.default_rng(0)
    notes = draw_study(0, n_patients=300, n_notes=2500)
    notes["period"] = rng.choice(["2019", "2020", "2021", "2022"], len(notes), p=[0.004, 0.096, 0.45, 0.45])
    notes["rare"] = rng.poisson(np.where(notes.group == "C", 0.004, 0.06))
    notes["nearly_all"] = (notes.patient_id > 8).astype(int)
    notes["any"] = notes[CONCEPTS[:-1]].sum(axis=1)
    tables = fit(notes, CONCEPTS, unit=request.param, adjust=["age"], by_period=True)
    return SmallCells(tables, request.param, MinCellSize(11), "any")


def beside_the_truth(cells):
    keys = ["concept", "group", "period"]
    return cells.tables.rates.merge(cells.shareable().rates, on=keys, how="left", suffixes=("", "_shown"))


def test_a_small_cell_has_no_count_rate_or_ratio(cells):
    rates = beside_the_truth(cells)
    small = rates[rates.n_patients_with.between(1, 10)]
    assert small.filter(regex="(mentions|with|rate|ci_low|ci_high)_shown").isna().all(axis=None)
    shown = cells.shareable()
    assert "2019" not in set(shown.rates.period)
    for table in (shown.ratios, shown.differences):
        of_rare = table[table.concept == "rare"].set_index("group").select_dtypes(float)
        assert of_rare.loc["C"].isna().all(axis=None)
        assert of_rare.loc["B"].notna().all(axis=None)
    assert cells.concepts_with_no_total() >= {"rare"}
    assert "y" not in cells.concepts_with_no_total()


@pytest.mark.parametrize(("column", "patients"), [("n_mentions", "n_patients_with"), ("n_notes", "n_patients")])
def test_a_total_less_its_shown_parts_is_never_a_small_cell(cells, column, patients):
    rates = beside_the_truth(cells)
    is_total = {"period": rates.period == "all", "concept": (rates.concept == "any") & (column == "n_mentions")}
    n_checked = 0
    for across, within in [("period", ["concept", "group"]), ("concept", ["group", "period"])]:
        for _, rows in rates.groupby(within):
            marks = is_total[across][rows.index]
            hidden = rows[~marks & rows[f"{column}_shown"].isna() & (rows[patients] > 0)]
            if rows[marks][f"{column}_shown"].notna().any() and len(hidden):
                assert hidden[patients].sum() >= 11
                n_checked += 1
    assert n_checked


def test_the_few_patients_without_a_mention_are_hidden_too(cells):
    rows = cells.shareable().rates.query("concept == 'nearly_all' and period == 'all'")
    assert rows.n_patients_with.isna().all()
    assert rows.rate.isna().all() == (cells.unit == "patient")


def test_a_minimum_of_one_hides_nothing(cells):
    for shown, exact in zip(
        SmallCells(cells.tables, cells.unit, MinCellSize(1), "any").shareable(), cells.tables, strict=True
    ):
        assert_frame_equal(shown, exact)


def test_table_one_describes_patients_or_notes_and_hides_small_levels():
    notes = draw_study(1, n_patients=300, n_notes=1500)
    notes.loc[notes.patient_id < 4, "site"] = "Dr. Rare's"
    rows = as_rows(notes, adjust=["age", "site", "note_type"]).frame
    covariates = [Variable("age"), *(Variable(name, sorted(set(notes[name]))) for name in ("site", "note_type"))]
    blanks = rows.head(2).assign(covariate_0=np.nan)
    table = TableOne(rows, blanks, Groups(("A", "B", "C")), MinCellSize(11)).build(covariates)
    of_b = table[table.group == "B"].set_index(["variable", "level", "statistic"])

    ages = notes.drop_duplicates("patient_id").groupby("group").age
    smd = (ages.mean().B - ages.mean().A) / np.sqrt((ages.var().A + ages.var().B) / 2)
    assert list(of_b.loc["age", "", "mean"][["value", "sd", "smd"]]) == pytest.approx(
        [ages.mean().B, ages.std().B, smd]
    )
    in_b = notes[notes.group == "B"]
    assert of_b.value["Notes a patient", "", "median"] == in_b.patient_id.value_counts().median()
    assert of_b.n["note_type", "nursing", "share"] == (in_b.note_type == "nursing").sum()

    sites = table[table.variable == "site"].pivot(index="level", columns="group", values="n")
    assert set(sites.index) == {"east", "north", "west", OTHER_LEVELS}
    assert sites.isna().sum().to_dict() == {"A": 2, "B": 2, "C": 2}
    assert set(table.n[table.statistic == "blank"].dropna()) <= {0}
    assert pd.isna(table.smd[table.group == "A"]).all()
