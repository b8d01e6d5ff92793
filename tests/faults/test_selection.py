"""No date, column or choice that decides which notes count is passed over with no word."""

from datetime import date

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import notestat
from notestat.inputs.tables.cohort import is_in_subgroup
from notestat.note_selection import NoteSelection, Period
from notestat.pipeline import choices
from notestat.runs.settings import NotesOptions


@pytest.mark.usefixtures("spark")
def test_duplicates_are_dropped_among_the_notes_in_the_period(cohort):
    dated = [("2015-01-01", "old cough"), ("2020-12-01", "old cough"), ("2020-12-02", "old cough")]
    dated.append(("2020-11-01", "diabetes and fever"))
    notes = pd.DataFrame(
        [(patient, *note) for patient in cohort.patient_id for note in dated], columns=["patient_id", "date", "text"]
    )
    options = {"index_dates": True, "lookback_days": 365, "drop_duplicates": True}
    counts = notestat.pmi(notes, cohort=cohort.assign(index_date="2021-01-01"), **options).record["counts"]
    n = len(cohort)
    assert counts["notes"]["used"] == 2 * n
    assert {why: k for why, k in counts["notes"]["left_out"].items() if k} == {"too_early": n, "duplicate": n}
    assert counts["copies"]["repeats"] == 0


@pytest.mark.usefixtures("spark")
def test_pmi_applies_index_dates_or_says_that_it_did_not(notes, cohort):
    middle = sorted(notes.date)[len(notes) // 2]
    dated = cohort.assign(index_date=middle)
    ignoring = notestat.pmi(notes.drop(columns="note_type"), cohort=dated, date_order="mdy")
    assert "The cohort's index dates were not used" in ignoring.summary()
    assert "the cohort's columns sex, age, bmi, died, index_date" in ignoring.summary()
    assert "--date-order had no effect" in ignoring.summary()

    applying = notestat.pmi(notes, cohort=dated, index_dates=True)
    by_hand = notestat.pmi(notes[notes.date < middle], cohort=cohort)
    assert_frame_equal(applying.pmi, by_hand.pmi)
    assert applying.record["groups"] == by_hand.record["groups"]
    assert applying.record["counts"]["notes"]["left_out"]["too_late"] == (notes.date >= middle).sum()
    assert applying.record["counts"]["patients"]["used"] == by_hand.record["counts"]["patients"]["used"]
    assert "index dates were not used" not in applying.summary()


@pytest.mark.parametrize(
    ("cells", "value", "expected"),
    [
        ("F,f ,M,N,", "F", [0, 1]),
        ("F,N", "F", [0]),
        ("T,Y,Z", "T", [0]),
        ("case,yes,other", "case", [0]),
        ("yes,TRUE,1.0,no,NA", "1", [0, 1, 2]),
        ("yes,T,no,unknown", None, [0, 1]),
        ("2,2.0,20", "2", [0, 1]),
        ("+,-,", "-", [1]),
    ],
)
def test_a_subgroup_merges_only_spellings_of_one_value(cells, value, expected):
    is_in = is_in_subgroup(pd.Series(cells.split(",")), value)
    assert list(is_in.index[is_in]) == expected


TRAINING = NoteSelection(
    types=("Progress", "Consult"),
    since=date(2015, 1, 1),
    until=None,
    drop_duplicates=True,
    period=Period(gap_days=30),
    ignores_index_dates=False,
)


def applied(types_at_hand, period=None, **options):
    settings = NotesOptions(notes="notes.csv", **options)
    own = choices.selection_from_options(settings, None).model_copy(update={"period": period})
    selection = choices.following_training(own, settings, TRAINING, types_at_hand)
    return selection, " ".join(choices.differences(selection, TRAINING))


def test_a_models_choices_are_followed_where_the_user_makes_none():
    assert applied({"progress", "consult", "letter"}, Period(), since="2015-01-01") == (TRAINING, "")


def test_each_choice_that_differs_from_a_models_is_named():
    selection, warnings = applied({"letter"}, drop_duplicates=False)
    assert selection == NoteSelection()
    for named in ["the types 'Progress', 'Consult'", "from 2015-01-01", "Duplicate notes were dropped", "index date"]:
        assert named in warnings


def test_choices_that_a_model_did_not_keep_are_not_compared():
    assert (
        list(choices.differences(NoteSelection(types=("a",), drop_duplicates=True), NoteSelection(period=None))) == []
    )
