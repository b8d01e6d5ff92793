"""What a model of patients may share, what it has to remember, and what it must not pass over."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import notestat

pytestmark = pytest.mark.usefixtures("spark")

FORMAT_1 = Path(__file__).parents[1] / "store/format-1"
ONE_PATIENTS_LOAD = 73519.25
ONE_PATIENTS_DOSE = 86421.5


@pytest.fixture(scope="module")
def awkward_cohort(synthetic):
    """Its test set has 2 cases and 15 controls, and its index dates would leave few notes."""
    cohort = pd.read_parquet(synthetic.cohort)
    place_in_group = cohort.groupby("label").cumcount()
    is_test = place_in_group < cohort.label.map({1: 2, 0: 15})
    cohort = cohort.assign(
        split=np.where(is_test, "test", "train"),
        index_date="2016-01-01",
        site=1,
        dose=0.0,
        receptor=np.resize(["+", "-", None], len(cohort)),
        region=np.resize(["EU", "NA"], len(cohort)),
    )
    training_row = cohort.index[~is_test][0]
    cohort.loc[training_row, ["load", "dose"]] = ONE_PATIENTS_LOAD, ONE_PATIENTS_DOSE
    return cohort


@pytest.fixture(scope="module")
def notes_with_copies(synthetic):
    """Each patient has a letter, which training leaves out, and a second copy of a note."""
    notes = pd.read_parquet(synthetic.notes).drop(columns="note_id").assign(note_type="progress")
    first_notes = notes.drop_duplicates("patient_id")
    letters = first_notes.assign(note_type="letter", text="Diabetes, on insulin.")
    return pd.concat([notes, first_notes, letters], ignore_index=True)


@pytest.fixture(scope="module")
def trained(predict_on, notes_with_copies, awkward_cohort):
    return predict_on(
        notes_with_copies,
        awkward_cohort,
        anchor=["diabetes", "niddmx"],
        covariates="load,dose,receptor,region",
        note_type="progress",
        drop_duplicates=True,
        index_dates=False,
        subgroup="site",
        test_share=0.25,
        min_patients=12,
    )


@pytest.fixture(scope="module")
def rescored(trained, notes_with_copies, awkward_cohort):
    test_patients = awkward_cohort.query("split == 'test'")
    return notestat.score(notes_with_copies, model=notestat.load(trained.folder), cohort=test_patients, quiet=True)


def said_by(result):
    return " ".join(result.summary().split())


def saved_covariates(result):
    description = json.loads(Path(result.folder, "model/model.json").read_text())
    return {covariate["name"]: covariate for covariate in description["covariates"]}


def test_one_patients_number_is_in_no_shared_file(trained):
    shared = [path for path in Path(trained.folder).rglob("*") if path.suffix in (".json", ".csv", ".html")]
    assert not any("73519" in path.read_text() for path in shared)
    assert "load is a number, and was left out" in said_by(trained)
    assert not trained.coefficients.term.str.startswith("load").any()


def test_one_patients_number_does_not_follow_from_the_mean(trained):
    assert saved_covariates(trained)["dose"]["fill"] == 0
    assert "dose is a number, and was left out" in said_by(trained)
    assert "dose" not in set(trained.coefficients.term)


def test_the_scores_of_two_test_cases_are_not_shared(trained):
    for means in (trained.score_means, pd.read_csv(Path(trained.folder, "score_means.csv"))):
        is_tiny = (means.split == "test") & (means.group == "case")
        assert means["mean"].isna().equals(is_tiny)
        assert means["sd"].isna().equals(is_tiny)
    report = Path(trained.folder, "report.html").read_text()
    assert report.count("<td>- (-)</td>") == 4
    assert "mean predicted probability" not in report


def test_a_validation_keeps_the_models_minimum_cell_size(rescored):
    assert "A group has fewer than 12 patients" in Path(rescored.folder, "report.html").read_text()


def test_a_minus_beside_a_plus_is_a_level_and_other_marks_are_named(trained):
    receptor = saved_covariates(trained)["receptor"]
    assert {receptor["reference"], *receptor["levels"]} == {"+", "-", "(missing)"}
    (warning,) = [warning for warning in trained.record["warnings"] if "read as missing" in warning]
    assert re.search("'region'.*'NA' in 45 cells", warning)


def test_an_absent_synonym_and_an_idle_option_are_named(trained):
    assert "'niddmx' occurs nowhere in the training notes" in said_by(trained)
    assert "--test-share had no effect" in said_by(trained)


def test_score_takes_the_notes_that_training_took(trained, rescored):
    expected = trained.scores.query("split == 'test'")
    assert rescored.scores.probability.tolist() == expected.probability.tolist()
    assert "The model learnt from" not in said_by(rescored)
    assert "Only notes of the types “progress”" in Path(rescored.folder, "report.html").read_text()


def test_score_names_the_subgroup_and_the_split_column(rescored):
    assert "trained with --subgroup site" in said_by(rescored)
    assert "would flatter a validation" in said_by(rescored)


def test_score_names_each_choice_that_differs_and_each_idle_option(trained, notes_with_copies):
    few = notes_with_copies[notes_with_copies.patient_id == notes_with_copies.patient_id[0]]
    result = notestat.score(
        few, model=trained, method="anchor", note_type="letter", drop_duplicates=False, decimal="comma", case_label=2
    )
    assert "type 'progress'. Here notes of the type 'letter' count" in said_by(result)
    assert "Duplicate notes were dropped in the model's training" in said_by(result)
    assert "--decimal had no effect" in said_by(result)
    assert "--case-label had no effect" in said_by(result)
    assert result.record["above_threshold"] is None  # it would be one patient's result


def test_a_model_of_format_1_scores_as_it_did_and_names_what_it_forgot(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "study/predict", tmp_path / "predict")
    record = json.loads((folder / "run.json").read_text())
    record["settings"] |= {"note_type": ["progress"], "drop_duplicates": True}
    (folder / "run.json").write_text(json.dumps(record))

    result = notestat.score(FORMAT_1 / "simulate", model=folder / "model", cohort=FORMAT_1 / "simulate", quiet=True)
    pd.testing.assert_frame_equal(result.scores, notestat.load(FORMAT_1 / "study/score").scores)
    types, duplicates = [warning for warning in result.record["warnings"] if "format 1" in warning]
    assert "'progress'" in types
    assert "--drop-duplicates" in duplicates


@pytest.mark.parametrize("model", ["", "model"])
def test_score_does_not_replace_its_own_model(trained, notes, tmp_path, model):
    folder = shutil.copytree(trained.folder, tmp_path / "trained")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    with pytest.raises(notestat.InputError, match="--out"):
        notestat.score(notes, folder, model=folder / model, method="anchor", overwrite=True)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
