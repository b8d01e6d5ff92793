"""Notes in every layout and format, through to pmi.parquet; filters, copies, and inspect."""

import html
import shlex

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import notestat
from notestat.cli import main
from tests import kernel

pytestmark = pytest.mark.usefixtures("spark")


def check(result, notes):
    expected = kernel.pmi_table(list(kernel.corpus_of(notes).values()))
    assert len(expected) > 10
    assert_frame_equal(result.pmi, expected, rtol=1e-10, atol=1e-7)
    return {reason: n for reason, n in result.record["counts"]["notes"]["left_out"].items() if n}


def pmi(given, **options):
    return notestat.pmi(given, vocab_size=0, min_patients=1, quiet=True, **options)


@pytest.mark.parametrize(
    ("name", "layout", "left_out"),
    [
        ("NOTEEVENTS.csv.gz", "MIMIC-III", {"marked_error": 2}),
        ("discharge.csv.gz", "MIMIC-IV", {}),
        ("note.parquet", "OMOP", {}),
        ("export", "FHIR bulk export", {"marked_error": 1, "replaced": 1, "only_url": 1, "not_text": 1}),
        ("note_text.csv", "Epic Clarity", {"replaced": 3}),
    ],
)
def test_every_layout_gives_the_same_table(exported, records, name, layout, left_out):
    result = pmi(exported / name)
    assert check(result, records[0]) == left_out
    assert f"Layout    {layout}" in result.summary()


def in_parts(folder, notes):
    for at in range(3):
        notes[at::3].iloc[:, :: 1 - 2 * (at % 2)].to_csv(folder / f"part-{at}.tsv.bz2", sep="\t", index=False)
    (folder / "README.md").write_text("Not a part")
    return f"{folder}/part-*.tsv.bz2"


def as_json_lines(folder, notes):
    notes.astype({"patient_id": int}).to_json(folder / "notes.jsonl.xz", orient="records", lines=True)
    return folder / "notes.jsonl.xz"


def as_marked_up_files(folder, notes):
    for row in notes.itertuples():
        text = html.escape(row.text).replace("\n", "<br>")
        forms = {
            "txt": row.text,
            "html": f'<html><style>p {{ color: red }}</style><p class="note"><b>{text[:2]}</b>{text[2:]}</p></html>',
            "rtf": r"{\rtf1\ansi{\fonttbl{\f0 Times New Roman;}}\f0 " + row.text.replace("\n", r"\par ") + "}",
        }
        (folder / row.patient_id).mkdir(exist_ok=True)
        suffix = list(forms)[row.Index % 3]
        (folder / row.patient_id / f"{row.note_id}.{suffix}").write_text(forms[suffix])
    (folder / ".DS_Store").write_bytes(b"\xff")
    return folder


@pytest.mark.parametrize("write", [in_parts, as_json_lines, as_marked_up_files])
def test_every_format_gives_the_same_table(records, tmp_path, write):
    assert check(pmi(write(tmp_path, records[0])), records[0]) == {}


def test_a_spark_table_by_name(spark, records):
    spark.createDataFrame(records[0]).createOrReplaceTempView("ward_notes")
    assert check(pmi("table:ward_notes"), records[0]) == {}
    with pytest.raises(notestat.InputError, match="Spark knows no table 'ward_notez'"):
        pmi("table:ward_notez")


def test_filters_and_dropped_duplicates(records):
    notes = records[0]
    types, (since, until) = list(notes.note_type.unique()[:2]), notes.date[[100, 400]]
    given = pd.concat([notes, notes[::4], notes[notes.note_type == types[0]][:1].assign(date=None)])
    written = pd.to_datetime(given.date).dt.strftime("%d %b %Y")
    options = {"note_type": [name.upper() for name in types], "since": since, "until": until, "drop_duplicates": True}
    result = pmi(given.assign(date=written), **options)

    typed = given[given.note_type.isin(types)].dropna()
    dated = typed[typed.date.between(since, until)]
    kept = dated.drop_duplicates(["patient_id", "text"])
    assert check(result, kept) == {
        "other_type": len(given) - len(typed) - 1,
        "no_date": 1,
        "outside_dates": len(typed) - len(dated),
        "duplicate": len(dated) - len(kept),
    }


def test_inspect_counts_and_shows_no_text(tmp_path, capfd):
    rows = [("SECRET1", "2020-03-01", "Progress", "SECRET a")] * 3 + [
        ("SECRET2", "2021-04-02", "Progress", "SECRET a"),
        ("SECRET2", "", "Consult", "SECRET b"),
        ("SECRET3", "2019-05-06", "Consult", " "),
    ]
    pd.DataFrame(rows, columns=["mrn", "date", "note_type", "text"]).to_csv(tmp_path / "my notes.csv", index=False)
    main(["inspect", str(tmp_path / "my notes.csv"), "--patient-col", "mrn"])
    printed = capfd.readouterr()
    shown = " ".join(printed.out.split())
    assert "secret" not in (printed.out + printed.err).lower()
    for fact in [
        "Notes 6 read, 5 used; left out: 1 empty Patients 3 read",
        "2 notes repeat one of the same patient (see --drop-duplicates); 4 are under several patients",
        "2 at the median, 3 at most",
        "2019-05-06 to 2021-04-02; 1 undated",
        "(others, or none) 6",
        "makes the standard errors too small",
    ]:
        assert fact in shown
    next_command = ["notestat", "pmi", str(tmp_path / "my notes.csv"), "--patient-col", "mrn", "--out", "runs/pmi"]
    assert shlex.split(printed.out.splitlines()[-1]) == next_command


def test_a_column_of_notes_taken_for_types_is_not_shown():
    notes = pd.DataFrame({"patient_id": [1, 2], "title": ["Zelda's gout", "Consult"], "text": "x y"})
    with pytest.raises(notestat.InputError, match="too rare or too long to show"):
        notestat.pmi(notes, type_col="title", note_type="Discharge")


def test_the_raw_mtsamples(shared):
    raw = pd.read_csv(path := shared / "data/mtsamples/mtsamples.csv.gz").transcription.dropna()
    counts = notestat.inspect(path, patient_col="note_id", text_col="transcription").record["counts"]
    assert counts["notes"] == {"read": 4999, "used": 4966, "left_out": {"empty": 33}}
    assert counts["copies"] == {"repeats": 0, "shared": raw.duplicated(keep=False).sum()}


EPIC = "PAT_ID,NOTE_ID,NOTE_CSN_ID,LINE,NOTE_TEXT\n1,a,5,1,x y\n2,b,5,1,x y\n"


def test_an_epic_note_with_a_line_missing_is_counted_and_a_repeated_line_is_not_doubled(tmp_path):
    (tmp_path / "n.csv").write_text(EPIC + "2,b,5,1,x y\n2,b,5,2, z\n2,c,5,1,q\n2,c,5,3,q\n")
    result = notestat.tokenize(tmp_path / "n.csv", min_patients=1)
    assert {row.note_id: row.tokens for row in result.tokens.collect()} == {"a": ["x", "y"], "b": ["x", "y", "z"]}
    assert "1 with lines missing" in result.summary()


@pytest.mark.parametrize("row", ["2,b,5,1,SECRET", "2,b,5,two,SECRET"])
def test_epic_lines_that_cannot_be_ordered_are_refused(tmp_path, row):
    (tmp_path / "n.csv").write_text(EPIC + row)
    with pytest.raises(notestat.InputError, match="cannot be joined into notes"):
        pmi(tmp_path / "n.csv")


def test_a_note_of_5_mb_is_read_and_one_of_21_is_refused():
    def notes(size):
        return pd.DataFrame({"patient_id": [1, 2], "text": ["x y " * (size // 4), "x y"]})

    assert pmi(notes(5_000_000)).record["counts"]["tokens"]["used"] == 2_500_002
    with pytest.raises(notestat.InputError, match="is over 20 MB"):
        pmi(notes(21_000_000))


def test_columns_that_the_run_does_not_need_stop_nothing(tmp_path):
    rows = [
        {"patient_id": k, "note_id": k, "line": "first", "note_type": "a", "date": {"$date": 1}, "text": "x y"}
        for k in range(3)
    ]
    pd.DataFrame(rows).to_json(tmp_path / "notes.jsonl", orient="records", lines=True)
    assert pmi(tmp_path / "notes.jsonl").record["counts"]["notes"]["used"] == 3
