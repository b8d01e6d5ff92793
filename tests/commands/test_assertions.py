import json
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import notestat
from notestat.errors import InputError
from notestat.note_selection import NoteSelection
from notestat.pipeline.choices import differences, selection_from_options
from notestat.pipeline.vectors import rules_of, tokenizer_record
from notestat.runs.settings import CorpusOptions
from notestat.text.tokenizer import Tokenizer
from tests import literal_reading as literal

NOTES = literal.draw_notes(0, n_patients=40, n_notes=4)
TABLE = NOTES.drop(columns="sentences")


@pytest.fixture
def cues(tmp_path):
    file = tmp_path / "cues.txt"
    file.write_text(literal.CUES, encoding="utf-8-sig", newline="\r\n")
    return file


def selection(training=None, **options):
    return selection_from_options(CorpusOptions(notes="notes.csv", **options), None, training)


def test_tokenize_leaves_out_and_counts_what_a_literal_version_does(spark, cues):
    options = {"assertions": "affirmed", "copies": "once", "cues": cues, "quiet": True}
    result = notestat.tokenize(TABLE[::-1], sections="Impression,family history,allergies", **options)
    runs, left_out = literal.choose(NOTES, assertions="affirmed", sections=["assessment", "family_history"], once=True)

    rows = result.tokens.toPandas()
    found = {note_id: sorted(map(list, tokens)) for note_id, tokens in rows.groupby("note_id").tokens}
    assert found == {note_id: sorted(note) or [[]] for note_id, note in zip(NOTES.note_id, runs, strict=True)}
    counts = result.record["counts"]
    assert counts["tokens"]["left_out"] == left_out | {"outside_vocabulary": 0}
    assert counts["notes"]["used"] == sum(map(bool, runs))
    has_words = NOTES.sentences.map(bool)
    assert counts["notes"]["left_out"]["no_section"] == sum(has_words & ~NOTES.text.str.contains("ASSESS|FAMILY"))
    assert counts["notes"]["left_out"]["none_affirmed"] > 0
    assert "only assessment, family_history, allergies" in result.summary()
    assert "No note has a section allergies" in result.summary()


def test_a_choice_that_leaves_nothing_is_refused(spark):
    with pytest.raises(InputError, match=r"No note has a section allergies\. Nothing is left"):
        notestat.tokenize(TABLE[:20], sections="allergies", quiet=True)


def test_a_model_tells_a_denial_from_a_diagnosis_and_keeps_its_rules(predict_on, cues):
    patients = pd.DataFrame({"patient_id": TABLE.patient_id.unique()})
    cohort = patients.assign(label=patients.index % 2, split=["train", "train", "test", "test"] * 10)
    is_case = TABLE.patient_id.isin(cohort.patient_id[cohort.label == 1])
    # Both groups have the same words, and only their order tells who has diabetes.
    says = is_case.map({True: "Diabetes but no gout.", False: "Gout but no diabetes."})
    notes = TABLE.assign(text=says + "\n" + TABLE.text + "ALLERGIES:\nDiabetes pills.")
    options = {"assertions": "mark", "skip_sections": "allergies", "cues": cues, "min_patients": 5}
    trained = predict_on(notes, cohort, covariates=None, **options)
    n_keyword = trained.predictions.set_index("patient_id").n_keyword[cohort.patient_id]
    assert list(n_keyword) == list(4 * cohort.label)
    assert {"diabet", "no:diabet"} <= set(trained.vocabulary.word)
    assert json.loads(Path(trained.folder, "model/model.json").read_text())["selection"]["cues"].startswith("[replace]")

    cues.unlink()
    test = cohort[cohort.split == "test"].drop(columns="split")
    scored = notestat.score(notes, model=trained, cohort=test, quiet=True)
    expected = trained.scores.set_index("patient_id").probability[scored.scores.patient_id]
    assert list(scored.scores.probability) == pytest.approx(list(expected), abs=1e-12)
    for result in (trained, scored):
        report = Path(result.folder, "report.html").read_text()
        assert "These sections of each note were left out: “allergies”" in report
        assert "were counted as other words" in report


def test_inspect_gives_the_sections_shares_and_no_heading_of_few_patients(spark, cues):
    ward = (NOTES.patient_id < "p11").map({True: "WARD ROUND:\nGout.\n", False: ""})
    name = (NOTES.patient_id >= "p30").map({True: "QUORVAX:\nGout.\n", False: ""})
    texts = NOTES.text + ward + name
    result = notestat.inspect(TABLE.assign(text=texts), cues=cues, quiet=True)

    sentences = [sentence for note in NOTES.sentences for sentence in note]
    words = Counter(sentence.section for sentence in sentences for _ in sentence.tokens)
    words["other"] = 3 * 44 + 2 * 40
    notes = Counter(section for note in NOTES.sentences for section in {sentence.section for sentence in note})
    notes["other"] = 44 + 40
    n_notes = (texts != "").sum()
    shares = result.record["sections"]
    assert shares["sections"] == {
        section: {"notes": round(notes[section] / n_notes, 3), "words": round(n_words / words.total(), 3)}
        for section, n_words in words.items()
    }
    n_marked = sum(bool(mark) for sentence in sentences for mark, _ in sentence.tokens)
    assert shares["not_affirmed"] == round(n_marked / words.total(), 3)
    assert list(shares["other_headings"]) == ["WARD ROUND"]
    assert "QUORVAX" not in (result.summary() + str(result.record)).upper()


def test_a_wrong_section_or_rule_is_refused_before_spark_starts(cues):
    with pytest.raises(InputError, match=r"no section 'asessment'\. The nearest is assessment\. They have: none"):
        notestat.pmi(TABLE, skip_sections="asessment")
    with pytest.raises(InputError, match="Give one of the two"):
        notestat.pmi(TABLE, sections="plan", skip_sections="allergies")
    cues.write_text("[negated: forward]\nsin\n", encoding="utf-16-le")
    with pytest.raises(InputError, match="not UTF-8"):
        notestat.pmi(TABLE, assertions="mark", cues=cues)


def test_a_models_sections_and_rules_are_followed_unless_the_user_chooses_others(cues):
    training = selection(sections="HPI", cues=cues)
    assert training.sections == ("present_illness",)
    assert selection(training) == training
    assert not list(differences(selection(training), training))

    skipping = selection(training, skip_sections="allergies")
    assert (skipping.sections, skipping.skip_sections, skipping.cues) == ((), ("allergies",), training.cues)
    (warning,) = differences(skipping, training)
    assert "learnt from only the sections present_illness. Here it is given all sections but allergies" in warning
    assert selection(training, sections="").sections == ()

    cues.write_text("[negated: forward]\nsin\n")
    (warning,) = differences(selection(training, cues=cues), training)
    assert "--cues gives other rules" in warning
    assert not list(differences(selection(NoteSelection()), NoteSelection()))  # a model from before there were rules


@pytest.mark.parametrize(("assertions", "stems"), [("mark", ["no:diabet"]), ("ignore", ["no", "diabet"])])
def test_a_marked_term_is_found_in_vectors_that_have_marks(assertions, stems):
    rules = rules_of(tokenizer_record(dict(CorpusOptions(notes="notes.csv", assertions=assertions))))
    assert Tokenizer(rules).read_terms(["no:diabetes", "No: diabetes"]) == [stems, ["no", "diabet"]]
