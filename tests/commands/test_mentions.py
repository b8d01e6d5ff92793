import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import notestat
from notestat.cli import main
from notestat.pipeline import mention_counts
from notestat.text.markup import strip_notes
from notestat.text.terms.matcher import TermMatcher
from notestat.text.terms.term_list import TermList

DOCS = Path(__file__).parents[2] / "docs/reference/mentions.md"
FLAGS = ["negated", "uncertain", "hypothetical", "historical", "family"]
TERMS = """concept,term,match_case,exclude
diabetes,diabet*,,
diabetes,type 2 diabetes,,
diabetes,diabetes insipidus,,yes
group,cough,,
rare <b>,zebra,,
rare <b>,ZBR,yes,
absent,unicorn,,
"""
FIRST = "Café 😀 visit. She has type 2 diabetes. Denies cough."
SECOND = "She has type 2 diabetes. No diabetes insipidus.\n\nFAMILY HISTORY: Diabetes."
MARKED_UP = "<html><body><p>A <b>zebra</b> &amp; a zbr. Possible <i>cough</i>.</p></body></html>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Of 60 patients, the first 30 have two notes, the next 3 one with markup, and the others nothing to find."""
    rows = []
    for number in range(60):
        texts = [FIRST, SECOND] if number < 30 else [MARKED_UP] if number < 33 else ["All is well today.", ""]
        for day, text in enumerate(texts, start=1):
            rows.append((f"patient{number:02}", f"note{number}-{day}", f"2021-01-0{day}", text))
    notes = pd.DataFrame(rows, columns=["patient_id", "note_id", "date", "text"]).sample(frac=1, random_state=0)
    cohort = pd.DataFrame({"patient_id": [f"patient{n:02}" for n in range(59)], "site": ["N", "S"] * 29 + ["N"]})
    folder = tmp_path_factory.mktemp("mentions")
    (folder / "terms.csv").write_text(TERMS)
    return folder, notes, cohort


@pytest.fixture(scope="module")
def result(spark, study):
    folder, notes, cohort = study
    return notestat.mentions(notes, folder / "run", terms=folder / "terms.csv", cohort=cohort, by="site", quiet=True)


def mentions_of(result):
    rows = pd.read_parquet(Path(result.folder, "private/mentions.parquet"))
    return rows.sort_values(["note_id", "start"], ignore_index=True)


def test_each_mention_has_its_place_its_flags_and_their_cues(result, study):
    rows = mentions_of(result)
    notes = study[1]
    plain = dict(zip(notes.note_id, strip_notes(pa.array(notes.text))[0].to_pylist(), strict=True))
    rows["cut"] = [plain[row.note_id][row.start : row.end] for row in rows.itertuples()]
    assert len(rows) == result.mentions.count() == 30 * 4 + 3 * 2

    first = rows[rows.patient_id.isin(["patient00", "patient31"])]
    assert first[["note_id", "group", "term", "cut", "assertion", "section"]].to_numpy().tolist() == [
        ["note0-1", "N", "type 2 diabetes", "type 2 diabetes", "affirmed", "none"],
        ["note0-1", "N", "cough", "cough", "negated", "none"],
        ["note0-2", "N", "type 2 diabetes", "type 2 diabetes", "affirmed", "none"],
        ["note0-2", "N", "diabet*", "Diabetes", "family", "family_history"],
        ["note31-1", "S", "zebra", "zebra", "affirmed", "none"],
        ["note31-1", "S", "cough", "cough", "uncertain", "none"],
    ]
    assert list(first.negated_cue.dropna()) == ["Denies"]
    assert list(first.uncertain_cue.dropna()) == ["Possible"]
    for flag in FLAGS:
        assert rows[flag].equals(rows[f"{flag}_cue"].notna())


def test_every_patient_has_a_row_with_a_column_a_concept(result):
    patients = result.patients.set_index("patient_id")
    assert list(patients) == ["group", "n_notes", "n_words", "diabetes", "group_", "rare <b>", "absent"]
    assert len(patients) == 59
    assert list(patients.loc["patient00"]) == ["N", 2, 9 + 11, 2, 0, 0, 0]
    assert list(patients.loc["patient31"]) == ["S", 1, 6, 0, 0, 1, 0]
    assert list(patients.loc["patient58"]) == ["N", 1, 4, 0, 0, 0, 0]


def test_the_counts_and_what_was_left_out(result):
    counts = result.concepts.set_index(["concept", "assertion"])
    assert list(counts.loc["diabetes", "affirmed"]) == [60, 60, 30, 0]
    assert list(counts.loc["diabetes", "family"]) == [30, 30, 30, 30]
    assert list(counts.loc["absent", "affirmed"]) == [0, 0, 0, 0]
    assert list(result.groups.query("concept == 'diabetes' and assertion == 'affirmed'").n_patients) == [15, 15]
    assert list(result.unmatched.term) == ["ZBR", "unicorn"]
    assert result.record["mentions"]["left_out"] == {"excluded_phrase": 30}
    assert result.record["counts"]["notes"]["used"] == 60 + 3 + 26
    assert '2 terms match nothing: "ZBR", "unicorn"' in result.summary()


def test_the_shared_files_hold_no_id_no_text_and_no_small_cell(result, tmp_path):
    shared = shutil.copytree(result.folder, tmp_path / "shared", ignore=shutil.ignore_patterns("private"))
    loaded = notestat.load(shared)
    assert loaded.mentions is loaded.patients is loaded.term_counts is None
    assert loaded.summary().partition("\nIn ")[0] == result.summary().partition("\nIn ")[0]
    assert loaded.plot("patients").axes

    tables = [pd.read_parquet(file) for file in shared.glob("*.parquet")]
    texts = [file.read_text() for file in shared.rglob("*") if file.suffix in (".html", ".csv", ".json", ".svg")]
    for text in [*texts, *(table.to_csv() for table in tables), loaded.summary()]:
        assert not re.search(r"patient\d\d|note\d|Denies|zebra", text)
    assert not any(table.n_patients.between(1, 10).any() for table in tables if "n_patients" in table)
    assert result.concepts.set_index(["concept", "assertion"]).loc["rare <b>", "affirmed"].isna().all()
    assert "rare <b>" not in (shared / "report.html").read_text()
    assert result.term_counts.set_index("term").n_patients["zebra"] == 3


@pytest.mark.usefixtures("spark")
def test_copies_and_sections_leave_out_mentions_and_words(study, monkeypatch):
    folder, notes, _ = study
    monkeypatch.setattr(mention_counts, "MAX_CONCEPT_COLUMNS", 2)
    monkeypatch.setattr(mention_counts, "_MAX_CELLS_AT_ONCE", 40)
    notes.drop(columns="note_id").to_parquet(folder / "no-ids.parquet", row_group_size=16)
    terms = ["--term", "unicorn", "--term", "diabetes", "--term", "dragon"]
    flags = [*terms, "--copies", "once", "--skip-sections", "family_history", "--quiet"]
    main(["mentions", str(folder / "no-ids.parquet"), *flags, "--out", str(folder / "once")])
    result = notestat.load(folder / "once")
    assert result.record["mentions"]["left_out"] == {"other_section": 30, "copied": 30}
    patients = result.patients.set_index("patient_id").sort_index()
    assert list(patients) == ["group", "n_notes", "n_words", "diabetes"]  # of a long list, only what was found
    assert list(patients.diabetes) == [1] * 30 + [0] * 30
    assert patients.n_words["patient00"] == 9 + 3
    rows = mentions_of(result)
    assert rows.assertion.value_counts().to_dict() == {"affirmed": 30, "negated": 30}
    for row in rows.itertuples():  # with no ids, the row's number leads back to the note
        note = notes.iloc[int(row.note_id) - 1]
        assert (note.patient_id, note.text[row.start : row.end]) == (row.patient_id, "diabetes")


@pytest.mark.usefixtures("spark")
def test_a_study_step_with_no_match_finishes(study):
    folder, notes, cohort = study
    notes.to_parquet(folder / "notes.parquet")
    cohort.to_csv(folder / "cohort.csv", index=False)
    options = {"command": "mentions", "notes": "notes.parquet", "cohort": "cohort.csv", "term": ["uni.*"]}
    lines = ["[steps.find]", *(f"{key} = {json.dumps(value)}" for key, value in options.items())]
    (folder / "study.toml").write_text("\n".join(lines))
    result = notestat.load(notestat.run(folder / "study.toml", folder / "study", quiet=True).steps["find"])
    assert mentions_of(result).empty
    assert result.groups is None
    assert list(result.patients["uni.*"]) == [0] * 59
    assert "No mention was found" in result.summary()
    assert "no pattern" in result.summary()


def test_the_table_of_rules_in_the_docs():
    rows = re.findall(r"(?m)^\| `([^`]+)` \| `([^`]+)` \| `([^`]+)` \| [A-Z]", DOCS.read_text())
    assert len(rows) > 10
    for term, matched, unmatched in rows:
        assert list(TermMatcher(TermList.of([term])).find(pa.array([matched, unmatched])).note) == [0], term
