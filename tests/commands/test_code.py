import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import f1_score

import notestat
from notestat.commands.run.study_plan import plan
from notestat.vectors.word_vectors import WordVectors
from tests import planted
from tests.processes import ROOT

pytestmark = pytest.mark.usefixtures("spark")

NOTES = planted.coded_notes()
SMALL = {"dim": 16, "filters": 12, "filter_width": 3, "learning_rate": 0.02, "batch_size": 8, "epochs": 8}


def code(notes=NOTES, **options):
    return notestat.code(notes, **{"codes_col": "codes", "quiet": True} | options)


@pytest.fixture(scope="module")
def work_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def caml(spark, work_dir):
    notes = NOTES.assign(
        text=NOTES.text.mask(NOTES.index < 6, "Zorblat " + NOTES.text), codes=NOTES.codes.mask(NOTES.index == 9)
    )
    return notes, code(notes, method="caml", work_dir=work_dir, max_tokens=14, **SMALL)


def test_caml_learns_the_rule_and_shows_its_words(caml):
    notes, result = caml
    assert result.attention.groupby("code").word.first().to_dict() == planted.SIGNS
    assert result.split.groupby("patient_id").split.nunique().max() == 1
    assert result.split.drop_duplicates("patient_id").split.value_counts().tolist() == [105, 30, 15]
    counts, lengths = result.record["counts"], notes.dropna().text.str.replace("Zorblat", "").str.split().map(len)
    assert (counts["notes"]["left_out"]["no_code"], result.record["cut"]) == (1, (lengths > 14).sum())

    assigned = result.predictions.pivot(index="record_id", columns="code", values="is_assigned")
    truth = notes.set_index("note_id").codes[assigned.index].str.get_dummies(";")
    found = result.metrics.query("split == 'test' and metric == 'micro_f1'").set_index("model").value
    assert found["caml"] == pytest.approx(f1_score(truth, assigned, average="micro"))
    assert found.min() > 0.95
    assert notestat.load(result.folder).summary() == result.summary()


def test_no_id_and_no_rare_word_leaves_private(caml):
    files = [path for path in Path(caml[1].folder).rglob("*.*") if "private" not in path.parts]
    texts = [pd.read_parquet(p).to_csv() if p.suffix == ".parquet" else p.read_text(errors="ignore") for p in files]
    assert not re.search("(?i)secret|zorblat", " ".join([*texts, caml[1].summary()]))
    assert "metformin" in " ".join(texts)


def test_held_out_notes_and_codes_change_nothing_in_the_model(caml):
    notes, result = caml
    is_test = notes.patient_id.isin(result.split.query("split == 'test'").patient_id)
    changed = notes.assign(text=notes.text.mask(is_test, "quux balan"), codes=notes.codes.mask(is_test, "I10;Z99"))
    other = code(changed[::-1], method="caml", max_tokens=14, **SMALL)
    for name in ("model.json", "weights.npz"):
        assert Path(other.folder, "model", name).read_bytes() == Path(result.folder, "model", name).read_bytes()


@pytest.mark.parametrize("method", ["caml", "linear", "pretrained"])
def test_a_saved_model_gives_the_same_predictions(caml, method, work_dir, tiny_encoder):
    notes, trained = caml
    if method != "caml":
        trained = code(notes, work_dir=work_dir, pretrained=tiny_encoder if method == "pretrained" else None)
    new = pd.concat([notes, notes[:1].assign(note_id="unknown", text=" ")]).drop(columns="codes")
    applied = notestat.code(new, model=trained.folder, work_dir=work_dir, quiet=True)
    found = applied.predictions[applied.predictions.record_id.isin(trained.predictions.record_id)]
    assert_frame_equal(found.reset_index(drop=True), trained.predictions.drop(columns="is_true"), atol=1e-5)
    assert applied.record["counts"]["records"] == {"read": 301, "used": 300, "left_out": {"no_score": 1}}
    assert applied.summary().startswith(f"{method} assigned")


def test_diagnoses_join_by_encounter_or_else_by_patient():
    notes = NOTES.assign(encounter_id=NOTES.index.astype(str))
    rows = notes.assign(code=notes.codes.str.split(";")).explode("code")[["patient_id", "encounter_id", "code"]]
    halves = [notes.assign(text=notes.text.str.split().str[part].str.join(" ")) for part in (slice(3), slice(3, None))]
    stray = rows[:1].assign(encounter_id="other")
    joined = code(pd.concat(halves), codes_col=None, diagnoses=pd.concat([rows, stray]))
    assert (joined.record["task"]["unit"], set(joined.split.n_notes)) == ("encounter", {2})
    assert joined.record["counts"]["diagnoses"]["left_out"] == {"no_notes": 1}
    assert joined.metrics.query("metric == 'micro_f1'").value.min() > 0.95

    by_patient = code(notes, codes_col=None, diagnoses=rows.drop(columns="encounter_id"), whole_codes=True)
    expected = set(rows.assign(code=rows.code.str.replace(".", ""))[["patient_id", "code"]].itertuples(index=False))
    found = set(by_patient.predictions.query("is_true")[["patient_id", "code"]].itertuples(index=False))
    assert found == {row for row in expected if row[0] in set(by_patient.predictions.patient_id)}


def test_the_mimic_study_runs_on_a_fixture(exported, tmp_path):
    text = (ROOT / "conf/mimic3.toml").read_text().replace("../data/mimic-iii", str(exported))
    study = tomllib.loads(text)
    assert len(plan(study)) > 25
    # The fixture has a few hundred words, and only as many steps are run as make one comparison.
    small = {
        "note_type": "progress",
        "dim": 8,
        "fit_start": 0,
        "fit_size": 60,
        "neighbors": 20,
        "epochs": 1,
        "device": "cpu",
    }
    lines = [
        "[defaults]",
        *(f"{key} = {json.dumps(value)}" for key, value in (study["defaults"] | small).items()),
        "[steps]",
    ]
    for name in ("word2vec", "mlle", "caml_random", "caml_word2vec", "caml_mlle"):
        step = {key: value for key, value in study["steps"][name].items() if key not in ("grid", *small)}
        lines += [f"{name}.{key} = {json.dumps(value)}" for key, value in step.items()]
    (tmp_path / "study.toml").write_text("\n".join([*lines, "caml_mlle.grid.seed = [0, 1]"]))
    result = notestat.run(tmp_path / "study.toml", tmp_path / "out", quiet=True)

    f1 = result.metrics.query("model == 'caml' and metric == 'micro_f1' and split == 'test'").set_index("variant").value
    change = result.comparisons.set_index(["model", "reference", "metric"]).difference[
        "caml_mlle", "caml_word2vec", "micro_f1"
    ]
    assert change == pytest.approx(f1.filter(like="caml_mlle").mean() - f1["caml_word2vec"])
    assert re.search(r"caml_word2vec +caml_random +1 .*\n +caml_mlle +caml_word2vec +2 ", result.summary())
    assert "caml_mlle minus caml_word2vec" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"codes_col": None}, "one source of codes"),
        ({"codes_col": "dx"}, "no column 'dx'"),
        ({"codes_col": "patient_id"}, "Those are no codes"),
        ({"notes": NOTES.assign(codes=389)}, "stored as numbers"),
        ({"notes": NOTES[:18]}, "9 patients have both notes and codes: too few"),
        ({"codes_col": None, "diagnoses": pd.DataFrame({"patient_id": ["7"], "code": "E11"})}, "No note joins a code"),
        ({"vectors": "any.txt"}, "linear has no use for --vectors"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(notestat.InputError, match=message) as caught:
        code(**options)
    assert "SECRET" not in str(caught.value)


def test_a_network_reads_the_shareable_phrases_of_its_vectors_and_keeps_them(tmp_path):
    # Each sign is now two words, which one other code has in the other order.
    written = {"metformin": "heart failure", "lisinopril": "failure heart", "albuterol": "short of breath"}
    notes = NOTES.assign(text=NOTES.text.replace(written, regex=True))
    notes.loc[:1, "text"] += " heart breath"
    entries = [*planted.FILLERS, "heart_failure", "failure_heart", "short_breath", "heart_breath"]
    matrix = np.random.default_rng(0).normal(size=(len(entries), 16)).astype(np.float32)
    vectors = planted.write_run(tmp_path / "vectors", WordVectors(entries, matrix))

    options = SMALL | {"dim": 100, "filter_width": 1, "freeze": True}
    result = code(notes, method="caml", vectors=vectors, **options)
    signs = {"E11": "heart_failure", "I10": "failure_heart", "J45": "short_breath"}
    assert result.attention.groupby("code").word.first().to_dict() == signs
    assert "reads 3 phrases" in " ".join(result.summary().split())

    # With filters one word wide, only the phrases can tell the two orders apart.
    new = pd.DataFrame({"patient_id": ["a", "b"], "text": ["balan heart failure kotus", "balan failure heart kotus"]})
    predicted = notestat.code(new, model=result, quiet=True).predictions
    assert predicted.groupby("patient_id").code.first().to_dict() == {"a": "E11", "b": "I10"}
