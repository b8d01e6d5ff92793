"""The sheet, reading answers back, and keeping a sheet that has answers."""

import io

import numpy as np
import pandas as pd
import pytest

from notestat import InputError
from notestat.inputs.tables.review_answers import read_answers
from notestat.review.sheet import sheet
from notestat.review.stamp import Stamp
from notestat.store.csv_tables import for_spreadsheets
from notestat.store.location import Location
from notestat.store.run_folder import writing

STAMP = Stamp(0, 50, "0" * 8, "1" * 8, "2" * 8)
PASSAGES = pd.DataFrame(
    {
        "item": [f"m{n:016x}" for n in range(3)],
        "concept": ["=fever", "niño", "pain"],
        "before": ["\n=HYPERLINK(1) ", 'Zorblat, "él";=1+1 ', "a\r\n\0b "],
        "match": "fever",
        "after": "",
    }
)


def filled_in(answers=("Yes ", "n", "")):
    return pd.read_csv(io.BytesIO(for_spreadsheets(sheet(PASSAGES, STAMP)))).assign(answer=answers)


def test_a_notes_text_stays_text_in_the_sheet():
    rows = filled_in()
    assert list(rows.passage) == ["'=HYPERLINK(1) [[fever]]", 'Zorblat, "él"; =1+1 [[fever]]', "a b [[fever]]"]
    assert rows.concept[0] == "'=fever"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {"encoding": "utf-8-sig", "lineterminator": "\r\n"}),
        ("a.csv", {"encoding": "cp1252", "sep": ";"}),
        ("a.csv", {"encoding": "mac-roman", "lineterminator": "\r"}),
        ("a.txt", {"encoding": "utf-16", "sep": "\t"}),
        ("a.xlsx", {}),
    ],
)
def test_answers_are_read_as_excel_saves_them_and_in_any_order(tmp_path, name, options):
    rows = filled_in().assign(comment="hm")[::-1]
    (rows.to_excel if name.endswith("xlsx") else rows.to_csv)(tmp_path / name, index=False, **options)
    found = read_answers(str(tmp_path / name))
    assert found.stamp == STAMP
    np.testing.assert_array_equal(found.answers[PASSAGES["item"]], [1, 0, np.nan])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (filled_in(["yes", "Zorblat", ""]), "1 answer is neither yes nor no, the first for the item m0+1"),
        (filled_in(["", "", "NA"]), "has no answer"),
        (filled_in().iloc[[0, 1, 0]], "has the item m0+ twice"),
        (filled_in().assign(item="Zorblat"), "Row 1 below the header .* does not name an item"),
        (filled_in().assign(sample=[STAMP, STAMP, "Zorblat"]), "The column sample .* was changed"),
        (filled_in().drop(columns="sample"), "has no column 'sample'"),
        (filled_in()[:0], "has no rows"),
    ],
)
def test_a_spoilt_file_is_refused_and_not_quoted(tmp_path, rows, message):
    rows.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match=message) as refusal:
        read_answers(str(tmp_path / "a.csv"))
    assert "Zorblat" not in str(refusal.value)


def test_a_form_is_replaced_only_while_it_is_as_it_was_written(tmp_path):
    form = tmp_path / "private/form.csv"

    def run(content=None, meanwhile=None):
        with writing(Location.parse(tmp_path), [], overwrite=True, inputs=[]) as writer:
            if content:
                writer.write_form("private/form.csv", content)
            if meanwhile:
                form.write_bytes(meanwhile)
            writer.finish({})

    run(b"first")
    run(b"second")
    assert form.read_bytes() == b"second"
    with pytest.raises(InputError, match=r"form\.csv already exists"):
        run(b"third", meanwhile=b"answers")
    run()
    run()
    assert form.read_bytes() == b"answers"
