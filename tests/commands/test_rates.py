"""`rates` from files to its report. The maths is checked in tests/rates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pandas.testing import assert_frame_equal

import notestat
from notestat import InputError
from notestat.commands.rates import columns
from notestat.spark.stages import rate_fits, rate_rows
from tests.rates.studies import KEYS, assert_has_rows, assert_has_rs_values, fit, read_study

STUDY = Path(__file__).parents[1] / "reference" / "rates"
USUAL = {"terms": STUDY / "terms.csv", "quiet": True}


def from_r(unit, cluster):
    return pd.read_csv(STUDY / "expected.csv").query("unit == @unit and cluster == @cluster")


@pytest.fixture(scope="module")
def by_note(spark, tmp_path_factory):
    """In several blocks and shards, as a large study is."""
    options = {"by": "group", "adjust": "age,insurance,note_type", "author_col": "author_id", "period": "year"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rate_rows, "_BYTES_A_BLOCK", 1)
        patch.setattr(rate_fits, "_CELLS_A_SHARD", 700)
        out = tmp_path_factory.mktemp("rates")
        return notestat.rates(STUDY / "notes.csv", out, cohort=STUDY / "cohort.csv", **options, **USUAL)


def test_the_command_gives_rs_values(by_note):
    exact = {name: getattr(by_note, f"exact_{name}") for name in ("rates", "ratios", "differences")}
    assert_has_rs_values(pd.Series(exact), from_r("note", "patient+author"))
    notes, concepts = read_study(STUDY)
    in_one_piece = fit(notes, concepts, adjust=["age", "insurance", "note_type"], by_period=True)
    assert_frame_equal(by_note.exact_rates, in_one_piece.rates)


def test_the_private_rows_give_the_ratio_in_a_users_own_model(by_note):
    model = smf.logit("hostile ~ group + age + insurance + note_type", by_note.rows).fit(disp=False)
    ratio = by_note.ratios.set_index(KEYS).estimate["hostile", "B", True]
    assert np.exp(model.params["group[T.B]"]) == pytest.approx(ratio)


def test_nothing_outside_private_has_an_id_or_a_small_count(by_note):
    folder = Path(by_note.folder)
    is_small = by_note.exact_rates.n_patients_with.between(1, 10)
    assert is_small.any()
    assert pd.read_csv(folder / "tables/rates.csv")[is_small][["rate", "n_mentions"]].isna().all(axis=None)
    for name in by_note.record["files"]:
        if name.endswith((".html", ".csv", ".svg")) and not name.startswith("private/"):
            assert not pd.Series([(folder / name).read_text()]).str.contains(r"\bp\d\d\b|\ba11\b|Slept").item()


def test_a_loaded_run_prints_and_draws_the_same(by_note):
    loaded = notestat.load(by_note.folder)
    assert loaded.summary() == by_note.summary()
    assert "appearance" in loaded.plot("forest").axes[0].get_yticklabels()[3].get_text()
    assert {f"figures/{name}.png" for name in ("flow", "forest", "rates", "over_time")} <= set(loaded.record["files"])


@pytest.mark.usefixtures("spark")
def test_patients_in_the_notes_own_groups_have_rs_values():
    notes, _ = read_study(STUDY)
    result = notestat.rates(notes, by="group", adjust="age,insurance", unit="patient", min_patients=1, **USUAL)
    assert_has_rs_values(result, from_r("patient", "patient"))
    assert len(result.rows) == 90
    assert any("pass --author-col author_id" in warning for warning in result.record["warnings"])


@pytest.mark.usefixtures("spark")
def test_before_and_after_in_mimic_keeps_unsigned_notes_and_counts_blanks(monkeypatch):
    monkeypatch.setattr(columns, "MAX_CELLS", 50)  # so that the workers read numbers that the driver has not seen
    notes, concepts = read_study(STUDY)
    rng = np.random.default_rng(0)
    notes["author_id"] = notes.author_id.mask(notes.note_type == "discharge")
    notes["score"] = rng.normal(size=len(notes)).round(3)
    notes.loc[:6, "score"] = np.nan
    notes.loc[20:22, "text"] = ""
    cohort = pd.DataFrame({"SUBJECT_ID": notes.patient_id.unique(), "label": "unread"})
    cohort["surgery"] = pd.Timestamp("2021-10-01") + pd.to_timedelta(rng.integers(180, size=90), "D")
    cohort.loc[89, "surgery"] = None
    renamed = {"patient_id": "SUBJECT_ID", "date": "CHARTDATE", "note_type": "CATEGORY", "author_id": "CGID"}
    mimic = notes[[*renamed, "text"]].rename(columns=renamed)
    mimic["score"] = notes.score.map("{:.3f}".format).str.replace(".", ",")

    options = {"event": "surgery", "adjust": "note_type,score,record_length", "unit": "word", "any_concept": True}
    result = notestat.rates(mimic, cohort=cohort, **options, **USUAL)

    notes["surgery"] = notes.patient_id.map(cohort.set_index("SUBJECT_ID").surgery)
    used = notes[notes.text != ""].dropna(subset=["score", "surgery"]).copy()
    used["event"] = np.where(pd.to_datetime(used.date) < used.surgery, "0", "after")
    used["length"] = np.log(used.groupby("patient_id").n_words.transform("sum"))
    used["any concept"] = used[concepts].sum(axis=1)
    expected = fit(used, [*concepts, "any concept"], by="event", unit="word", adjust=["note_type", "score", "length"])
    assert_has_rows(result.exact_ratios, expected.ratios, KEYS, ["estimate", "se", "df", "q_value"])
    left_out = {reason: n for reason, n in result.record["counts"]["notes"]["left_out"].items() if n}
    assert left_out == {"blank_covariate": 7, "empty": 3, "no_event_date": notes.surgery.isna().sum()}
    assert result.record["counts"]["patients"]["used"] == used.patient_id.nunique()
    assert result.record["model"]["n_unsigned"] == used.author_id.isna().sum() > 0


@pytest.mark.usefixtures("spark")
def test_a_covariate_that_the_groups_determine_is_refused_once_a_group_has_become_too_small():
    notes, _ = read_study(STUDY)
    notes["ward"] = notes.group.map({"A": "east", "B": "west"}).mask(notes.patient_id > "p87", "east")
    with pytest.raises(InputError, match="'ward' determines a group of 'group'"):
        notestat.rates(notes, by="group", adjust="ward", **USUAL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--by is missing"),
        ({"by": "race"}, "has no column 'race'.* add the --cohort"),
        ({"by": "period"}, "add --period"),
        ({"by": "text"}, "holds the notes' text or ids"),
        ({"by": "note_type", "adjust": "Note Type"}, "also gives the groups"),
        ({"by": "note_type", "period": "year", "date_col": "sent"}, "no column 'sent'.* --period goes by"),
        ({"by": "note_type", "author_col": "nurse"}, "no column 'nurse'"),
        ({"event": "03/04/2021"}, "Write it as 2021-03-25"),
        ({"event": "surgery"}, "named in --event"),
    ],
)
def test_bad_options_are_refused_before_any_note_is_read(options, message):
    with pytest.raises(InputError, match=message):
        notestat.rates(STUDY / "notes.csv", **options, **USUAL)
