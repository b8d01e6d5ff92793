"""Distinct labels are never merged into one group, and a minus can be a label."""

import pandas as pd
import pytest

from notestat import InputError
from notestat.inputs.tables.cohort import group_labels, open_cohort
from notestat.inputs.tables.notes import open_notes
from notestat.schema import CASE


def cases_among(labels, case_label=None):
    notes = open_notes(pd.DataFrame({"patient_id": [1], "text": "a"}), {}, encoding="utf-8")
    cohort = pd.DataFrame({"patient_id": range(len(labels)), "label": labels})
    table = open_cohort(cohort, notes=notes, label_col="label", encoding="utf-8")
    groups = group_labels(pd.Series(1, index=labels), table, case_label)
    return [label for label in labels if groups[label] == CASE]


@pytest.mark.parametrize(
    ("labels", "case_label", "cases"),
    [
        (["+", "-"], "+", ["+"]),
        (["+", "-"], "-", ["-"]),
        (["NA", "EU"], "NA", ["NA"]),
        (["F", "N"], "N", ["N"]),
        (["T", "Y"], "t", ["T"]),
        (["F", "M"], "F", ["F"]),
        (["T", "F"], None, ["T"]),
        (["Y", "yes", "N", "1.0", "0"], None, ["Y", "yes", "1.0"]),
        (["y", "Yes", "no"], "0", ["no"]),
        (["1.0", "2.0"], "2", ["2.0"]),
    ],
)
def test_two_values_are_two_groups(labels, case_label, cases):
    assert cases_among(labels, case_label) == cases


@pytest.mark.parametrize(
    ("labels", "case_label", "message"),
    [
        (["F", "N", "Y"], None, "has 3 values"),
        (["F", "N", "T", "Y"], None, "has 4 values"),
        (["F", "M", "N"], "M", "has 3 values"),
        (["case", "control", "N"], None, "has 3 values"),
        (["0", "no", "unknown"], "unknown", "has 3 values"),
        (["F", "M"], "N", "No patient has 'N'"),
        (["+", "-"], None, "do not say which is the case"),
        (["1", "-"], None, "a blank"),
        (["1", "0", "NA"], None, "a blank"),
    ],
)
def test_what_would_need_a_guess_is_refused(labels, case_label, message):
    with pytest.raises(InputError, match=message):
        cases_among(labels, case_label)
