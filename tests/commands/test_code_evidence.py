"""`code` on a fixed split, with procedures, descriptions, an ensemble and passages; and that model on other notes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import f1_score

import notestat
from tests import planted

NOTES = planted.coded_notes().assign(split=np.repeat(["train", "dev", "test", ""], [201, 39, 58, 2]))
NOTES["encounter_id"] = NOTES.note_id
IS_CATHETER = NOTES.index % 3 == 0
IS_GOUT = (NOTES.split == "test") & (NOTES.index % 2 == 0)  # a code that training lacks
NOTES["text"] += (
    "." + np.where(IS_CATHETER, " A line was placed.", "").astype(object) + np.where(IS_GOUT, " Has gout.", "")
)
KEYS = ["patient_id", "encounter_id"]
DIAGNOSES = pd.concat(
    [NOTES.assign(code=NOTES.codes.str.split(";")).explode("code"), NOTES[IS_GOUT].assign(code="M10.9")]
)[[*KEYS, "code"]]
PROCEDURES = NOTES[IS_CATHETER][KEYS].assign(procedure_code="38.93")
CODES = {"diagnoses": DIAGNOSES, "procedures": PROCEDURES}
NAMES = {"E11": "Diabetes", "I10": "Hypertension", "J45": "Asthma", "M10": "Gout", "K35": "Acute appendicitis"}


@pytest.fixture(scope="module")
def common(spark, tmp_path_factory):
    return {"work_dir": tmp_path_factory.mktemp("work"), "quiet": True, "explain": True}


@pytest.fixture(scope="module")
def trained(common):
    lists = {
        "descriptions": pd.DataFrame(NAMES.items(), columns=["code", "description"]),
        "procedure_descriptions": pd.DataFrame({"icd9_code": ["3893"], "long_title": "Venous catheterization"}),
    }
    small = {"dim": 16, "filters": 12, "learning_rate": 0.02, "batch_size": 8, "epochs": 4}
    return notestat.code(NOTES, method="ensemble", **CODES, **lists, **small, **common)


def test_the_column_fixes_the_split_and_a_patient_on_both_sides_is_told(trained):
    assert trained.split.set_index("record_id").split.to_dict() == (
        NOTES[NOTES.split != ""].set_index("note_id").split.replace("dev", "validation").to_dict()
    )
    assert trained.record["counts"]["records"]["left_out"] == {"no_split": 2}
    (warning,) = trained.record["warnings"]
    assert "under 11 patients in both train and validation" in warning


def test_f1_is_given_with_and_without_the_labels_that_training_lacks(trained):
    rows = pd.concat([DIAGNOSES.assign(code=DIAGNOSES.code.str[:3]), PROCEDURES.assign(code="proc:3893")])
    truth = pd.crosstab(rows.encounter_id, rows.code).loc[NOTES.note_id[NOTES.split == "test"]]
    given = trained.predictions[trained.predictions.is_assigned]
    assigned = pd.crosstab(given.record_id, given.code).reindex_like(truth).fillna(0)
    found = trained.metrics.query("split == 'test'").set_index(["model", "metric"]).value
    assert list(found.index.unique("model")) == ["linear", "lstm", "ensemble", "ensemble+descriptions"]
    saved = found["ensemble+descriptions"]
    assert saved["micro_f1_all_labels"] == pytest.approx(f1_score(truth, assigned, average="micro"))
    assert saved["micro_f1"] == pytest.approx(
        f1_score(truth.drop(columns="M10"), assigned.drop(columns="M10"), average="micro")
    )
    assert saved["micro_f1"] > 0.95
    # Only its description can put gout among a record's first codes.
    assert saved["mean_average_precision"] > 0.95 > found["ensemble", "mean_average_precision"]


def test_every_table_names_the_codes_and_only_private_ones_quote_notes(trained):
    names = NAMES | {"proc:3893": "Venous catheterization"}
    for table in (trained.codes, trained.predictions, trained.passages):
        assert list(table.description) == list(table.code.map(names))
    files = [path for path in Path(trained.folder).rglob("*") if path.suffix in (".json", ".html", ".csv")]
    shared = " ".join(path.read_text() for path in files if "private" not in path.parts)
    assert "Venous catheterization" in shared
    assert not re.search("SECRET|line was placed", shared + trained.summary())
    assert notestat.load(trained.folder).summary() == trained.summary()


def test_the_heaviest_passage_has_the_planted_sign(trained):
    first = trained.passages.groupby(["record_id", "code"]).first().reset_index().query("code != 'M10'")
    assert len(first) == len(trained.predictions.query("is_assigned and code != 'M10'"))
    of_diagnoses, of_procedure = first[first.code != "proc:3893"], first[first.code == "proc:3893"]
    assert list(of_diagnoses.match) == list(of_diagnoses.code.map(planted.SIGNS))
    assert set((of_procedure.before + of_procedure.match + of_procedure.after).str.strip()) == {"A line was placed."}
    assert "<mark>metformin</mark>" in Path(trained.folder, "private/reasons.html").read_text()


def test_a_saved_model_is_evaluated_as_its_training_was(trained, common):
    applied = notestat.code(NOTES, model=trained, **CODES, **common)
    columns = ["metric", "value", "ci_low", "ci_high", "n"]
    in_training = trained.metrics.query("split == 'test' and model == 'ensemble+descriptions'")
    saved = pd.read_csv(Path(applied.folder, "metrics.csv"))
    assert_frame_equal(saved[columns], in_training[columns].reset_index(drop=True), atol=1e-5)
    assert applied.record["evaluated"]["records"]["left_out"]["not_in_test"] == 242
    assert set(applied.predictions.dropna().record_id) == set(trained.predictions.record_id)
    assert applied.record["warnings"] == []


def test_denied_words_give_no_code_and_short_notes_are_warned_of(trained, common):
    texts = ["Takes metformin.", "No evidence of metformin.", "Takes albuterol. No gout.", "Takes albuterol. Has gout."]
    applied = notestat.code(pd.DataFrame({"patient_id": [*"abcd"], "text": texts}), model=trained, **common)
    probability = applied.predictions.set_index(["patient_id", "code"]).probability
    assert probability["a", "E11"] > 0.9 > 0.1 > probability["b", "E11"]
    assert "M10" not in probability["c"]
    assert list(probability["d"].index[:2]) == ["J45", "M10"]
    assert any("far shorter than the model's training records" in warning for warning in applied.record["warnings"])
