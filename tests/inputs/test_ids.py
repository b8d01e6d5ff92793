"""Ids that a spreadsheet, R or pandas took for numbers."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat import InputError
from notestat.inputs.tables.id_checks import check_joined_ids, check_note_ids, id_rows


def checked(of_notes, of_cohort=()):
    rows = id_rows(of_notes, of_cohort)
    return check_note_ids(rows, "notes.csv") + check_joined_ids(rows, "cohort.csv")


@pytest.mark.parametrize(
    ("of_notes", "of_cohort", "words"),
    [
        (["0031", "0047", "1200"], ["31", "47", "1200"], "2 ids of cohort.csv would match .* leading zeros"),
        (["31", "47"], ["031", "47"], "1 id of cohort.csv would match .* leading zeros"),
        (["031"], ["031", "31"], "1 id of cohort.csv would match .* leading zeros"),
        (["31", "4700"], ["31.0", "4,700"], "2 ids of cohort.csv would match .* decimal ending"),
        (["7312345678901234567"], ["7312345678901230000"], "1 id of cohort.csv would match .* rounded"),
        (["7312345678901234567"], ["7312345678901234688"], "1 id of cohort.csv would match .* rounded"),
        (["3e+05", "300001"], [], "notes.csv has 1 id in scientific notation"),
        (["031", "31"], [], "2 ids of notes.csv would equal .* leading zeros"),
        ([f"73123456789012{n}000" for n in range(3)], [], "notes.csv has 3 ids of over 15 digits"),
    ],
)
def test_a_warning_counts_the_ids_and_shows_none(of_notes, of_cohort, words):
    (warning,) = checked(of_notes, of_cohort)
    assert re.search(words, warning)
    assert not any(patient in warning for patient in [*of_notes, *of_cohort])


@pytest.mark.parametrize(
    ("of_notes", "of_cohort", "words"),
    [
        (["300000", "300001"], ["3e+05", "300001"], "scientific"),
        (["1.2e+07"], ["12000000"], "scientific"),
        (["12345678"], ["1.2345678E7"], "scientific"),
        (["3e+05", "300000"], [], "count as two"),
        (["7.31235E+11"], [], "rounded"),
        (["7,31E+11"], [], "rounded"),
        (["a"], ["7.31235e+11"], "rounded"),
    ],
)
def test_ids_that_surely_merge_or_split_patients_are_refused(of_notes, of_cohort, words):
    with pytest.raises(InputError, match=words):
        checked(of_notes, of_cohort)


@given(st.sets(st.integers(0, 10**12)), st.sampled_from(["{}", "{:013}", "P{}", "{:x}", "12e{}"]))
def test_ids_that_are_written_one_way_raise_no_doubt(numbers, form):
    ids = [form.format(number) for number in numbers]
    assert checked(ids[1:], ids[::2]) == []


def test_long_ids_in_sequence_raise_no_doubt():
    ids = [str(7312345678901230 + n) for n in range(40)]
    assert checked(ids, ids[::3]) == []
