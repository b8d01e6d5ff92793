"""Ranges, files of codes, two versions in a cell, and codes that were saved as numbers."""

import random
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat import InputError
from notestat.commands.cohort.settings import CohortSettings
from notestat.commands.run.study_plan import plan
from notestat.diagnoses.categories import read_labels, split_cell
from notestat.diagnoses.codes import ICD9, ICD10, written_codes
from notestat.diagnoses.lost_zeros import NumericCodes
from notestat.diagnoses.matching import EntryIndex, match, misplaced_warning, read_entries
from notestat.diagnoses.wanted import WantedCode
from notestat.inputs.tables.code_columns import code_columns, stated_system, unread_columns_warning
from notestat.inputs.tables.code_lists import read_code_set
from notestat.inputs.tables.diagnoses import open_diagnoses


def distinct(cells, systems=""):
    return pd.DataFrame({"code": cells, "system": systems, "concept": "", "source_concept": "", "n_rows": 1})


def matched(typed, cells, systems="", stated=None, version=None):
    entries = read_entries(distinct(cells, systems), stated, version)
    return match(WantedCode.parse(typed), EntryIndex(entries), version)


@pytest.mark.parametrize(
    ("typed", "wanted", "others"),
    [
        ("I20-I25", ["I20", "I21.4", "I2510", "I25.9"], ["I19", "I26.0", "I2", "420.1"]),
        ("i20 \u2013 i25", ["I20.0", "I25"], ["I26"]),
        ("I20-25", ["I20.0", "I25.1"], ["I26"]),
        ("icd10:I60.x to I69.x", ["I60.1", "I69.351"], ["I70"]),
        ("C81-D09", ["C81.0", "C96", "D09.9"], ["C80.1", "D10"]),
        ("425.4-425.9", ["425.4", "42541", "425.9"], ["425", "425.3", "426"]),
        ("290.0-299.99", ["290", "299.9", "299"], ["300", "2954400"]),
        ("042-044", ["042", "044.9"], ["42", "0410", "420"]),
        ("E11.-", ["E11", "E11.9"], ["E12"]),
        ("icd10:QA0", ["QA0.0101", "QA00101"], ["Q00", "QB0"]),
        ("I50", ["428.0/I50.9", "428.0 I50.9", "['I10', 'I50.9']", "428.0 (I50.9)"], ["I10 not I50"]),
    ],
)
def test_what_a_range_or_a_code_stands_for(typed, wanted, others):
    assert matched(typed, [*wanted, *others]).rows == set(range(len(wanted)))


@given(st.integers(10, 79), st.integers(0, 20))
def test_a_range_is_its_categories_listed(start, width):
    cells = [f"K{n:02}{ending}" for n in range(100) for ending in ("", ".9")]
    listed = {row for row, cell in enumerate(cells) if start <= int(cell[1:3]) <= start + width}
    assert matched(f"K{start}-K{start + width}", cells).rows == listed


@pytest.mark.parametrize("typed", ["I25-I20", "428-I50", "250.x0-251", "25-26", "250-00", "QB0", "800-V09"])
def test_what_is_no_range_is_refused(typed):
    with pytest.raises(InputError, match="is not a"):
        WantedCode.parse(typed)


def test_a_code_that_can_only_be_of_one_version_is_read_so():
    cells = ["427.31, I48.0", "I48.91", "V10.05", "E8500", "E87.6"]
    assert matched("I48", cells, stated=ICD9).rows == {0, 1}
    assert matched("427", cells, stated=ICD10).rows == {0}
    assert matched("icd9:V10", cells, stated=ICD9).rows == {2}
    assert matched("V10", cells, stated=ICD9, version=ICD10).systems == [ICD10]
    assert "In 3 rows" in misplaced_warning(read_entries(distinct(cells), ICD9, None), pd.Series([1] * 5))[0]
    labels = read_labels(distinct(cells), ICD9, None, whole=False).table.label
    assert set(labels) == {"427", "I48", "V10", "E850", "E87"}


def test_icd_9s_other_oid_and_an_unknown_system():
    found = matched("250", ["250.00", "250.00", "401.9"], ["urn:oid:2.16.840.1.113883.6.2", *["urn:oid:1.2.3"] * 2])
    assert (found.rows, found.under_unknown_system) == ({0}, {1})
    assert matched("250", ["250.00"], "urn:oid:2.16.840.1.113883.6.259").rows == set()


def test_qa0_is_a_code_and_other_letters_are_words():
    assert split_cell("QA0.0101 I10") == ["QA0.0101", "I10"]
    assert list(read_labels(distinct(["QA0.0101", "CA1 x"]), None, None, whole=False).table.label) == ["QA0", "CA1 x"]


def check_zeros(typed, cells):
    return NumericCodes.of(distinct(cells), None).check(WantedCode.parse(typed))


@pytest.mark.parametrize(
    ("typed", "cells"),
    [
        ("428.0", ["428", "38.9"]),
        ("038", ["38,9", "401,9"]),
        ("389", ["389", "42", "25000"]),
        ("250.x0", ["250.0", "8.45"]),
    ],
)
def test_codes_that_have_lost_their_zeros_are_refused(typed, cells):
    with pytest.raises(InputError, match="lost their zeros"):
        check_zeros(typed, cells)


def test_zeros_are_spoken_of_only_where_they_matter():
    assert check_zeros("401", ["401.9", "38.9"]) == []
    assert check_zeros("250.x0", ["250.00", "250.1", "36.15"]) == []
    assert check_zeros("389", ["389", "25000"]) == []
    assert "matches 1 row depends on zeros" in check_zeros("250.x0", ["250.1", "401.9"])[0]
    assert "in 1 row the code is too short" in NumericCodes.of(distinct(["42", "389"]), ICD9).warnings()[0]


def code_set(tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode())
    return read_code_set(str(tmp_path / "list.csv"), "utf-8")


@pytest.mark.parametrize(
    "text",
    [
        'code,term\nA90,Flu\nK50-K51,"Colitis, B12"\n042,HIV\n',
        "\ufeffOur list\r\n\r\nDescription;ICD Code\r\nFlu;A90\r\n;\r\nColitis;K50-K51\r\nHIV;042\r\n",
        "A90\nK50 - K51\n# and\n042\nA90\n",
        "A90 Flu\nK50-K51 Colitis, of any kind\n042 HIV\n",
        "A90, K50-K51, 042",
        '"A90","Flu"\n"K50-K51","Colitis"\n"042","HIV"\n',
    ],
)
def test_a_file_of_codes(tmp_path, text):
    found = code_set(tmp_path, text)
    assert [(code.text, code.last) for code in found.codes] == [("A90", None), ("K50", "K51"), ("042", None)]
    assert found.warnings == []


def test_a_file_says_which_version_its_codes_are_of_and_nothing_in_it_is_passed_over(tmp_path):
    found = code_set(tmp_path, "code,icd_version,is_included\nV10,9,y\nV11,10,n\n,9,y\n")
    assert [code.systems for code in found.codes] == [{ICD9}, {ICD10}]
    assert ["is_included" in found.warnings[0], "1 row" in found.warnings[1]] == [True, True]


@pytest.mark.parametrize("text", ["code\nI10\nSECRET\n", "code\n42\n", "code\n8.45\n", "code\n", "n,diag\n101,I10\n"])
def test_a_bad_file_of_codes_is_refused_and_not_quoted(tmp_path, text):
    with pytest.raises(InputError) as caught:
        code_set(tmp_path, text)
    assert "SECRET" not in str(caught.value)


def test_a_study_finds_a_file_of_codes_beside_it(tmp_path):
    (tmp_path / "dx.csv").write_text("patient_id,code\na,I10\n")
    (tmp_path / "list.txt").write_text("I10\n")
    step = {"command": "cohort", "diagnoses": "dx.csv", "codes": "E11,list.txt", "exclude_codes": [201826]}
    (run,) = plan({"steps": {"groups": step}}, str(tmp_path / "study.toml"))
    assert CohortSettings(**run.options).inputs()["codes"] == [str(tmp_path / "list.txt")]
    assert len(run.outside_inputs()) == 2


def test_several_columns_of_codes():
    claims = pd.DataFrame(columns=["patient_id", "ICD9_1", "ICD9_2", "ICD9_3", "a,b"], dtype=str)

    def opened(code_col):
        return open_diagnoses(claims, {"code": code_col}, encoding="utf-8", master=None)

    assert opened("icd9_*").names == opened("ICD9_1, ICD9_2,ICD9_3").names
    assert (len(code_columns(opened("icd9_*"))), stated_system(opened("icd9_*"))) == (3, ICD9)
    assert opened("a,b").names["code"] == "a,b"
    assert "--code-col ICD9_1,ICD9_2,ICD9_3" in unread_columns_warning(opened("ICD9_1"))[0]
    for wrong in ("ICD9_1,ICD9_4", "dx*", "*"):
        with pytest.raises(InputError, match="--code-col"):
            opened(wrong)


def test_no_text_ends_in_a_stack_trace(tmp_path):
    draw = random.Random(0)
    pieces = [*"EVQAX0259.-,;:|/ \t\n\"'[(*#\u2013\u0663\0", "E11", "250", "icd9:", " to ", "code", "I10-I15"]
    for _ in range(1500):
        text = "".join(draw.choices(pieces, k=draw.randint(1, 8)))
        assert all(code or text.strip() for code, _ in written_codes(text))
        with suppress(InputError):
            matched(text, ["E11.9", text])
        with suppress(InputError):
            assert code_set(tmp_path, text).codes
