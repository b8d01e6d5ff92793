import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat import InputError
from notestat.diagnoses.codes import ICD9, ICD10
from notestat.diagnoses.groups import choose_groups
from notestat.diagnoses.matching import EntryIndex, match, read_entries
from notestat.diagnoses.wanted import WantedCode


def matching(typed, cells, systems="", version=None):
    distinct = pd.DataFrame({"code": cells, "system": systems, "concept": "", "source_concept": ""})
    found = match(WantedCode.parse(typed), EntryIndex(read_entries(distinct, None, version)), version)
    return [cells[row] for row in sorted(found.rows)]


@pytest.mark.parametrize(
    ("typed", "wanted", "others"),
    [
        ("E11", ["E11", "e11.9", "E119 ", "E11.65*", "I10; E11.9", "ICD10:E11.9", "E11.9 Diabetes"], ["E10.1", "E1"]),
        ("e11.6", ["E11.65", "E116"], ["E11", "E11.9"]),
        ("250.x0", ["250.00", "25040", "250,10"], ["250.01", "250.0", "2500", "25.000"]),
        ("250.xx", ["250", "250.01"], ["251"]),
        ("042", ["042"], ["0042", "42", "004.2"]),
        ("44054006", ["44054006", "44054006.0"], ["440540061", "4405400"]),
        ("440", ["440.1", "4401"], ["44054006"]),
    ],
)
def test_what_a_code_stands_for(typed, wanted, others):
    assert matching(typed, [*wanted, *others]) == wanted


@pytest.mark.parametrize(
    ("typed", "version", "expected"),
    [("V10", ICD9, ["V1005"]), ("V10", ICD10, ["V100XXA"]), ("icd9:E85", None, ["E8500"]), ("E85", None, ["E850"])],
)
def test_e_and_v_codes_keep_to_their_version(typed, version, expected):
    assert matching(typed, ["V1005", "V100XXA", "E8500", "E850"], ["9", "10", "9", "10"], version) == expected


@pytest.mark.parametrize(("typed", "cells", "systems"), [("E85", ["E8500"], ""), ("V10", ["V10", "V10"], ["9", "10"])])
def test_where_the_version_decides_the_flag_is_asked_for(typed, cells, systems):
    with pytest.raises(InputError, match="--icd-version"):
        matching(typed, cells, systems)


def test_a_hospitals_own_codes_are_not_taken_for_icd():
    assert matching("E11", ["E11.9", "E11.8"], ["urn:oid:1.2.3", "http://hl7.org/fhir/sid/icd-10-cm"]) == ["E11.8"]


@given(st.permutations(range(40)), st.integers(0, 99))
def test_the_draw_of_controls_follows_from_the_seed_and_not_the_order(order, seed):
    n = pd.Series([1] * 5 + [0] * 35, [f"p{k}" for k in range(40)])
    patients = pd.DataFrame({"n_matches": n, "n_dates": n, "first_day": n.cumsum().where(n > 0)})
    patients = patients.assign(is_excluded=False, has_rows=True, has_notes=True)

    def chosen(rows, seed):
        selection = choose_groups(rows, min_dates=1, control_ratio=2, undiagnosed_controls=True, seed=seed)
        return selection.patients.index_day.to_dict()

    assert chosen(patients.iloc[order], seed) == chosen(patients, seed) != chosen(patients, seed + 1)
    assert len(chosen(patients, seed)) == 15
