"""What only Spark can tell of an export: Epic's rows and versions, OMOP's classes, and who is a case in FHIR."""

from datetime import date

import pandas as pd
import pytest

import notestat
from notestat.inputs.tables.assembly import assemble
from notestat.inputs.tables.lines import Cut
from notestat.inputs.tables.notes import open_notes
from notestat.inputs.tables.source_warnings import source_warnings
from notestat.pipeline.notes import load_notes, open_notes_of
from notestat.runs.result import Result
from notestat.runs.run import start_run
from notestat.runs.settings import NotesOptions
from tests.inputs.reading import write_files
from tests.inputs.test_fhir import condition, document, lines

EPIC_COLUMNS = "NOTE_ID NOTE_CSN_ID CONTACT_DATE_REAL CONTACT_NUM NOTE_STATUS_C DELETE_INSTANT_DTTM LINE NOTE_TEXT"
FULL = "x" * 425 + " hyper"


def lengths(*rows):
    return pd.DataFrame(rows, columns=["length", "n_rows", "n_texts"])


@pytest.mark.parametrize(
    ("measured", "length"),
    [
        (lengths((15, 9, 9), (440, 1, 1)), 400),
        (lengths((15, 9, 9), (255, 1, 1)), 250),
        (lengths((39, 2, 2), (40, 9, 9)), 40),  # a fixed width, with some spaces trimmed
        (lengths((15, 9, 9), (40, 3, 3)), 250),
        (lengths((15, 9, 1)), 250),  # one heading in every note
        (lengths(), 250),
    ],
)
def test_the_length_at_which_rows_were_cut(measured, length):
    assert Cut.from_lengths(measured).length == length


def test_epics_line_ends_versions_and_statuses(spark):
    rows = [
        ("lines", "1", "", "", "2", "NULL", "1", "No fever"),
        ("lines", "1", "", "", "2", "NULL", "2", "NULL"),
        ("lines", "1", "", "", "2", "NULL", "3", FULL),
        ("lines", "1", "", "", "2", "NULL", "4", "tension"),
        ("by day", "9", "66000.00", "2", "1", "", "1", "draft"),
        ("by day", "8", "66000.01", "1", "2", "", "1", "signed"),
        ("by number", "9", "66000", "9", "2", "", "1", "ninth"),
        ("by number", "8", "", "10", "3", "", "1", "tenth"),
        ("deleted later", "1", "66000", "1", "2", "", "1", "signed"),
        ("deleted later", "2", "66001", "2", "4.0", "", "1", "signed"),
        ("deleted", "1", "", "", "2", "2021-03-25 10:00", "1", "signed"),
        ("unsigned", "1", "", "", "8", "", "1", "draft"),
    ]
    frame = spark.createDataFrame(pd.DataFrame(rows, columns=EPIC_COLUMNS.split()).assign(PAT_ID="Z1"))
    table = open_notes(frame, {}, encoding="utf-8")
    notes = assemble(table.frame(spark), table, Cut()).collect()
    assert {note.note_id: note.text for note in notes if not note.left_out} == {
        "lines": f"No fever\n\n{FULL}tension",
        "by day": "signed",
        "by number": "tenth",
    }
    reasons = sorted(note.left_out for note in notes if note.left_out)
    assert reasons == ["deleted", "deleted", "replaced", "replaced", "replaced", "unsigned"]
    assert not list(source_warnings(table, {"replaced": 3}))


def test_an_epic_export_with_no_status_or_order_is_warned_of():
    bare = pd.DataFrame(columns=["PAT_ID", "NOTE_ID", "NOTE_CSN_ID", "LINE", "NOTE_TEXT"])
    statuses, order = source_warnings(open_notes(bare, {}, encoding="utf-8"), {"replaced": 2})
    assert "NOTE_STATUS_C_NAME" in statuses
    assert "2 versions of notes were left out" in order


def texts_of(notes, **options):
    settings = NotesOptions(notes=notes, quiet=True, **options)
    with start_run(settings, Result) as run:
        return sorted(note.text for note in load_notes(run, settings, open_notes_of(settings)).frame.collect())


@pytest.mark.usefixtures("spark")
def test_any_table_with_lines_and_a_notes_id_is_joined():
    rows = pd.DataFrame({"PAT_ID": "Z1", "MSG": [7, 7, 8], "LINE": [2, 1, 1], "BODY": ["Plan", "Cough", "Well"]})
    assert texts_of(rows, note_col="MSG", text_col="BODY") == ["Cough\nPlan", "Well"]


@pytest.mark.usefixtures("spark")
def test_an_omop_note_is_chosen_by_its_title_or_its_class():
    titles = ["", "Letter", "Consult", "Letter"]
    notes = pd.DataFrame({"note_title": titles, "note_class_concept_id": [5, 5, 6, 6], "note_text": list("abcd")})
    assert texts_of(notes.assign(person_id=1), note_type=["5", "consult"]) == ["a", "b", "c"]


@pytest.mark.usefixtures("spark")
def test_who_is_a_case_in_fhir(tmp_path):
    def of(patient):
        return {"subject": {"reference": f"Patient/{patient}"}}

    visit = {"reference": "Encounter/e"}
    resources = [
        condition("1", "differential", onsetDateTime="2010-01-01", **of("case")),
        condition("2", encounter=visit, **of("case")),
        condition("3", "provisional", onsetDateTime="2020-01-01", **of("unsure")),
        condition("4", "refuted", **of("control")),
        condition("5", subject={"reference": "Group/1"}),
        document("a", context={"encounter": [visit], "period": {"start": "2018-02-03"}}, **of("case")),
        document("b", **of("unsure")),
        document("c", **of("control")),
        document("d", [{"data": "cut!"}], **of("control")),
    ]
    export = write_files(tmp_path, {"all.ndjson": lines(*resources)})
    result = notestat.cohort(export, notes=export, codes="E11", quiet=True)
    assert result.cohort.to_numpy().tolist() == [["case", 1, date(2018, 2, 3)], ["control", 0, date(2018, 2, 3)]]
    assert result.record["counts"]["patients"]["left_out"]["unconfirmed_code"] == 1
    assert result.record["counts"]["diagnoses"]["left_out"] == {"no_patient": 1, "refuted": 1, "unconfirmed": 2}
    assert "1 note was left out as damaged" in result.summary()
