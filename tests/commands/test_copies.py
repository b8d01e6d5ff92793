import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import notestat
from notestat.errors import InputError
from notestat.text import shares
from notestat.text.copies import template_candidates
from notestat.text.tokenizer import Tokenizer, TokenRules
from tests import literal_copies as literal
from tests import planted

pytestmark = pytest.mark.usefixtures("spark")

NOTES = literal.draw_notes(0, n_patients=30, n_notes=400, n_sentences=150)
# One patient's record spans several batches. Dates rise as ids fall, but within a day the ids decide.
NOTES.loc[::2, "patient_id"] = "p0"
NOTES["date"] = (pd.Timestamp("2020-12-20") + pd.to_timedelta(NOTES.index // 4, "D")).strftime("%m/%d/%Y")
NOTES["note_id"] = (398 - NOTES.index // 4 * 4 + NOTES.index % 4).astype(str)
NOTES["note_type"] = np.where(NOTES.index < 150, "Admission", "Progress")
NOTES.loc[[1, 3, 5], "note_type"] = "Letter to Quorvax"
TABLE = NOTES.drop(columns="sentences").sample(frac=1, random_state=0)
LENGTHS = NOTES.sentences.map(lambda sentences: sum(map(len, sentences)))


def share(n_tokens, rows=slice(None)):
    return round(n_tokens[rows].sum() / LENGTHS[rows].sum(), 3)


def test_tokens_and_counts_are_those_of_a_literal_version():
    result = notestat.tokenize(TABLE, copies="once", templates=4, min_patients=1, quiet=True)
    expected = literal.choose(NOTES, once=True, templates=literal.templates(NOTES, 4))

    runs = Counter((row.note_id, tuple(row.tokens)) for row in result.tokens.collect() if row.tokens)
    by_note = zip(NOTES.note_id, expected.runs, strict=True)
    assert runs == Counter((note, tuple(run)) for note, note_runs in by_note for run in note_runs)
    words = Counter(word for _, run in runs.elements() for word in run)
    assert dict(zip(result.vocabulary.word, result.vocabulary.n_tokens, strict=True)) == words

    counts = result.record["counts"]
    assert counts["tokens"]["read"] == LENGTHS.sum()
    assert counts["tokens"]["left_out"]["copied"] == expected.copied.sum() > 0
    assert counts["tokens"]["left_out"]["template"] == expected.template.sum() > 0
    assert counts["notes"]["left_out"]["nothing_new"] == ((expected.runs.map(len) == 0) & (LENGTHS > 0)).sum() > 0
    assert "--copies once" not in result.summary()


def test_without_dates_or_ids_neither_copying_forward_nor_row_order_changes_a_number():
    notes = NOTES[["patient_id", "text"]]
    so_far = notes.groupby("patient_id").text.transform(lambda texts: (texts + "\n\n").cumsum())
    growing = notes.assign(text=so_far).sample(frac=1, random_state=1)
    options = {"copies": "once", "anchor": "insulin", "min_patients": 2, "quiet": True}
    copied = notestat.pmi(growing, **options)
    assert_frame_equal(copied.pmi, notestat.pmi(TABLE, **options).pmi)
    assert "put in order by their length" in copied.summary()
    report = Path(copied.folder, "report.html").read_text()
    assert "counted only where it first occurred" in report
    assert "upper end was at least" not in report
    assert list(copied.pmi.ci_high - copied.pmi.pmi) == pytest.approx(list(copied.pmi.pmi - copied.pmi.ci_low))


def test_the_shares_are_exact_on_few_notes_and_small_cells_are_hidden():
    cohort = pd.DataFrame({"patient_id": [f"p{number}" for number in range(30)], "label": [1] * 14 + [0] * 16})
    result = notestat.pmi(TABLE, cohort=cohort, quiet=True)
    repeated = result.record["counts"]["repeated_text"]
    copied = literal.choose(NOTES, once=True).copied
    template = literal.choose(NOTES, once=False, templates=literal.templates(NOTES, 11)).template

    def expected(rows=slice(None)):
        return {"copied": share(copied, rows), "template": share(template, rows)}

    is_case = NOTES.patient_id.isin(cohort.patient_id[:14])
    assert repeated["all"] == expected()
    assert repeated["groups"] == {"case": expected(is_case), "control": expected(~is_case)}
    assert repeated["note_types"] == {name: expected(NOTES.note_type == name) for name in ("Progress", "Admission")}
    for shown in (result.summary(), Path(result.folder, "report.html").read_text()):
        assert "--copies once" in shown
        assert "Quorvax" not in shown
        assert "from a sample" not in shown


def test_an_estimate_is_marked_is_near_the_truth_and_ignores_row_order(monkeypatch):
    notes = literal.draw_notes(1, n_patients=400, n_notes=8000, n_sentences=60)
    monkeypatch.setattr(shares, "_BYTES_TO_SPLIT", 300e3)
    monkeypatch.setattr(shares, "_BYTES_TO_TOKENIZE", 150e3)
    table = notes.drop(columns="sentences")
    result = notestat.inspect(table, quiet=True)
    repeated = result.record["counts"]["repeated_text"]
    n_tokens = notes.sentences.map(lambda sentences: sum(map(len, sentences))).sum()
    template = literal.choose(notes, once=False, templates=literal.templates(notes, 11)).template

    assert 50 < repeated["sampled_patients"] < 200
    assert repeated["all"]["copied"] == pytest.approx(
        literal.choose(notes, once=True).copied.sum() / n_tokens, abs=0.04
    )
    assert repeated["all"]["template"] == pytest.approx(template.sum() / n_tokens, abs=0.04)
    assert "estimates from a sample" in result.summary()
    assert notestat.inspect(table[::-1], quiet=True).record["counts"]["repeated_text"] == repeated


def test_columns_that_only_describe_the_notes_stop_no_run():
    odd = TABLE[:100].assign(date="soon")
    assert notestat.tokenize(odd, drop_duplicates=True).record["counts"]["repeated_text"]["ordered_by"] == "note_id"
    with pytest.raises(InputError, match="not dates"):
        notestat.tokenize(odd, copies="once")


BOILERPLATE = "Questions about diabetes, insulin, diet and exercise were invited and answered in full today."
IN_TEST_ALONE = "The risks of hypertension, obesity, kidney disease and neuropathy were explained in detail."


def test_a_model_keeps_its_training_patients_templates_and_scores_as_predict_did(predict_on, notes, split_cohort):
    test = split_cohort[split_cohort.split == "test"]
    is_test = notes.patient_id.isin(test.patient_id)
    notes = notes.assign(text=notes.text + f"\n\n{BOILERPLATE}")
    notes.loc[is_test, "text"] += f"\n\n{IN_TEST_ALONE}"
    trained = predict_on(notes, split_cohort, copies="once", templates=5)
    assert "--templates 5 was raised to 11" in trained.summary()

    saved = json.loads(Path(trained.folder, "model/model.json").read_text())["selection"]["template_hashes"]
    _, hashes = template_candidates(Tokenizer(TokenRules()), pa.array([BOILERPLATE, IN_TEST_ALONE]))
    assert list(np.isin(hashes, np.frombuffer(bytes.fromhex(saved), ">i8"))) == [True, False]

    options = {"model": trained, "cohort": test.drop(columns="split"), "quiet": True}
    scored = notestat.score(notes[is_test], **options)
    expected = trained.scores.set_index("patient_id").probability[scored.scores.patient_id]
    assert list(scored.scores.probability) == pytest.approx(list(expected), abs=1e-12)
    assert "--copies" not in scored.summary()
    assert "11 or more training patients shared" in Path(scored.folder, "report.html").read_text()

    differing = notestat.score(notes[is_test], copies="keep", templates=0, **options).summary()
    assert "trained with --copies once. Here it is --copies keep" in differing
    assert "11 or more patients were left out. Here no templates are" in differing


def test_a_coder_and_its_encoder_read_the_same_whatever_was_copied_forward(tiny_encoder):
    notes = planted.coded_notes(n_patients=60)
    notes["text"] += ".\n\n"
    so_far = notes.groupby("patient_id").text.transform(lambda texts: texts.cumsum())
    padded = notes.assign(text=f"{BOILERPLATE} " + so_far)
    options = {"codes_col": "codes", "pretrained": tiny_encoder, "min_patients": 3, "quiet": True}
    trained = notestat.code(padded, copies="once", templates=20, **options)
    assert_frame_equal(trained.predictions, notestat.code(notes, **options).predictions)

    one_patient = trained.predictions.patient_id.iloc[0]  # who shares the template with nobody here
    applied = notestat.code(padded[padded.patient_id == one_patient], model=trained, quiet=True).predictions
    expected = trained.predictions[trained.predictions.patient_id == one_patient]
    assert list(applied.probability) == pytest.approx(list(expected.probability), abs=1e-4)


def test_a_template_has_several_patients():
    with pytest.raises(InputError, match="every long sentence"):
        notestat.pmi(TABLE, templates=1)
