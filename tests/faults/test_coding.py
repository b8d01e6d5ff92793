"""`code` and `match` pass over no column or option in silence, and a saved model keeps its choice of notes."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import notestat
from tests import planted

DISCHARGE = planted.coded_notes().assign(note_type="discharge")
# A nursing note has every sign, so a record that took it in would get every code.
NURSING = DISCHARGE.assign(
    note_id="x" + DISCHARGE.note_id, note_type="nursing", text=" ".join(planted.SIGNS.values()), codes=None
)
NOTES = pd.concat([DISCHARGE, NURSING], ignore_index=True).drop(columns="codes")
DIAGNOSES = DISCHARGE.assign(code=DISCHARGE.codes.str.split(";")).explode("code")[["patient_id", "code"]]
TRAIN, TEST = planted.scored_pairs(60, 0), planted.scored_pairs(20, 1)


def shown(result):
    """The summary on one line, and the report."""
    return " ".join(result.summary().split()), Path(result.folder, "report.html").read_text()


def unused_flags(result):
    warnings = [warning for warning in result.record["warnings"] if "had no effect" in warning]
    return {flag for warning in warnings for flag in re.findall(r"--[\w-]+", warning.partition("had no effect")[0])}


@pytest.fixture(scope="module")
def work_dir(spark, tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def trained(work_dir, tmp_path_factory):
    names = tmp_path_factory.mktemp("lists") / "names.txt"
    names.write_text("kolan\nQuorvax\nMarsh\n")
    of_one_patient = pd.DataFrame({"patient_id": "SECRET0", "code": ["Ottoline", "icd10:Zorblat"]})
    diagnoses = pd.concat([DIAGNOSES, of_one_patient]).assign(Split="train")
    notes = NOTES.assign(split=np.resize(["train", "train", "test", "test"], len(NOTES)))
    options = {"note_type": "discharge", "exclude_words": names, "epochs": 2, "max_tokens": 50, "draw_split": True}
    return notestat.code(notes, diagnoses=diagnoses, work_dir=work_dir, quiet=True, **options)


@pytest.fixture(scope="module")
def shared_folder(trained, tmp_path_factory):
    copy = tmp_path_factory.mktemp("shared") / "run"
    return shutil.copytree(trained.folder, copy, ignore=shutil.ignore_patterns("private"))


def test_a_model_reads_the_types_of_note_that_it_learnt_from(trained, shared_folder, work_dir):
    options = {"stem": True, "language": "english", "top_codes": 2, "epochs": 5}
    applied = notestat.code(NOTES, model=shared_folder, work_dir=work_dir, quiet=True, **options)
    of_test = applied.predictions[applied.predictions.record_id.isin(trained.predictions.record_id)]
    assert_frame_equal(of_test.reset_index(drop=True), trained.predictions.drop(columns="is_true"), atol=1e-5)
    assert applied.record["counts"]["notes"]["left_out"]["other_type"] == len(NURSING)
    assert unused_flags(applied) == {"--stem", "--top-codes", "--epochs"}
    # The names that training excluded are in these notes again.
    (other,) = [warning for warning in applied.record["warnings"] if "had no effect" not in warning]
    assert "outside the model's vocabulary" in other


def test_a_model_of_format_1_reads_all_notes_and_names_its_types(shared_folder, work_dir, tmp_path):
    folder = shutil.copytree(shared_folder, tmp_path / "old")
    description = json.loads((folder / "model/model.json").read_text())
    del description["selection"]
    (folder / "model/model.json").write_text(json.dumps(description | {"format_version": 1}))
    applied = notestat.code(NOTES, model=folder, work_dir=work_dir, quiet=True)
    assert applied.record["counts"]["notes"]["used"] == len(NOTES)
    assert "learnt from notes of the type 'discharge'. Here notes of all types count" in applied.summary()


def test_a_split_column_that_is_passed_over_is_said_to_be(trained):
    for text in shown(trained):
        assert "of the notes was not used. --draw-split" in text
        assert "of the diagnoses was not used. --draw-split" in text


def test_the_cut_to_categories_is_stated(trained):
    for text in shown(trained):  # the three planted codes, and the one that says that it is of ICD-10
        assert re.search(r"diagnosis codes.* 4 distinct codes became 4 categories. --whole-codes", text)
        assert "procedures" not in text


def test_cutting_procedure_codes_is_a_warning(work_dir, tmp_path):
    procedures = DIAGNOSES.replace({"E11.9": "3893", "I10.9": "99213", "J45.9": "99214"})
    procedures.to_csv(tmp_path / "PROCEDURES_ICD.csv", index=False)
    result = notestat.code(DISCHARGE, diagnoses=tmp_path / "PROCEDURES_ICD.csv", work_dir=work_dir, quiet=True)
    (warning,) = result.record["warnings"]
    assert re.search("procedures: the file's name .* CPT codes.* --whole-codes", warning)
    assert "3 distinct codes became 2 categories" in shown(result)[0]


def test_linear_names_a_networks_options_and_unmatched_exclusions(trained):
    assert unused_flags(trained) == {"--epochs", "--max-tokens"}
    assert "--exclude-words lists 3; 2 matched no word" in trained.summary()


def test_a_shared_folder_loads_and_holds_no_label_of_one_patient(shared_folder):
    result = notestat.load(shared_folder)
    assert (result.split, result.predictions) == (None, None)
    assert set(result.codes.code) == set(planted.SIGNS)
    texts = [path.read_text() for path in shared_folder.rglob("*") if path.suffix in (".json", ".html", ".csv")]
    assert not re.search("(?i)ottoline|zorblat|quorvax|secret", " ".join([*texts, result.summary()]))


def test_an_encoder_is_said_to_read_excluded_words(work_dir, tiny_encoder, tmp_path):
    (tmp_path / "names.txt").write_text("kolan\n")
    options = {"pretrained": tiny_encoder, "exclude_words": tmp_path / "names.txt", "code_col": "dx", "max_tokens": 9}
    result = notestat.code(DISCHARGE, codes_col="codes", work_dir=work_dir, quiet=True, **options)
    assert unused_flags(result) == {"--exclude-words", "--code-col"}


def test_match_names_what_it_does_not_use():
    trained = notestat.match(TRAIN.assign(split="test"), test=TEST, epochs=3, seed=1, quiet=True)
    assert unused_flags(trained) == {"--epochs"}
    assert all("of the training pairs was not used" in text for text in shown(trained))
    applied = notestat.match(TEST, model=trained, batch_size=4, score_col="score", pretrained="any", quiet=True)
    assert unused_flags(applied) == {"--batch-size", "--score-col", "--pretrained"}
    assert "had no effect" in applied.summary()


def test_a_row_of_vectors_that_repeats_a_word_is_counted(planted_vectors, tmp_path):
    rows = planted_vectors.read_text().splitlines()
    (tmp_path / "repeats.txt").write_text("\n".join([*rows, *rows[:2]]) + "\n")
    result = notestat.match(TRAIN, test=TEST, vectors=tmp_path / "repeats.txt", quiet=True)
    assert "2 rows repeating a word" in result.summary()
