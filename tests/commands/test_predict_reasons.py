"""Affirmed anchors, flags, reasons and cross-validation, on a cohort whose controls deny the diagnosis."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import recall_score, roc_auc_score

import notestat
from notestat.pipeline.scores import denial_warnings
from notestat.prediction.saved import load_model
from notestat.prediction.split import draw_folds
from notestat.store.location import Location
from tests.denials import cohort_with_denials

pytestmark = pytest.mark.usefixtures("spark")

NOTES, COHORT = cohort_with_denials(n_cases=50, n_controls=110)
MARKUP = "if a<b & <script>x</script>"
NOTES.loc[0, "text"] += f"\nZorblat notes diabetes {MARKUP}"
FOLDS = draw_folds(COHORT.set_index("patient_id"), n_folds=2, seed=0)
# So few words that the vocabulary differs from fold to fold.
OPTIONS = {"covariates": "age,sex", "vocab_size": 28, "folds": 2, "explain": True}


@pytest.fixture(scope="module")
def split(predict_on):
    """Its test set is the first fold of `cross_validated`."""
    return predict_on(NOTES, COHORT.assign(part=np.where(FOLDS == 0, "test", "train")), split_col="part", **OPTIONS)


@pytest.fixture(scope="module")
def cross_validated(predict_on):
    return predict_on(NOTES, COHORT, cross_validate=True, **OPTIONS)


@pytest.fixture(scope="module")
def rescored(split):
    return notestat.score(NOTES, model=split, cohort=COHORT.drop(columns="label"), explain=True, quiet=True)


def held_out(result, metric):
    return result.metrics.query("split == 'test' and metric == @metric").set_index("model").value


def test_the_default_model_tells_cases_from_controls_who_deny_it(split):
    aucs = held_out(split, "auc")
    assert aucs.keyword < 0.65
    assert min(aucs.affirmed_keyword, aucs.combined) > 0.97
    assert min(held_out(split, "sensitivity").combined, held_out(split, "specificity").combined) > 0.9
    assert json.loads(Path(split.folder, "model/model.json").read_text())["selection"]["cues"]


def test_score_warns_where_a_model_takes_denials_for_the_diagnosis(split, rescored):
    model = load_model(Location.parse(split.folder) / "model").model
    counts = rescored.predictions.set_index("patient_id")
    patients = counts[[]].assign(keyword=counts.n_keyword, affirmed_keyword=counts.n_affirmed)
    patients = patients.assign(label=pd.Series(dtype="Int64"), threshold=0)
    flags_all = pd.DataFrame({"combined": 1}, patients.index)
    assert "only as negated" in denial_warnings(model, patients, flags_all)[0]
    assert denial_warnings(model, patients.assign(label=1), flags_all) == []
    assert denial_warnings(model, patients[-5:], flags_all) == []
    assert "only as negated" not in " ".join(rescored.record["warnings"])


def test_the_report_leads_with_the_saved_model_and_its_words(split):
    assert split.summary().startswith("The model combined has an AUC of")
    assert "weigh most for a case: diabetes," in " ".join(split.summary().split())
    assert "--cross-validate would test on every patient" in " ".join(split.summary().split())
    spelt = split.top_words.spelling.str.removesuffix(" (not affirmed)")
    assert set(spelt) <= set(" ".join(NOTES.text).lower().translate(str.maketrans(".,:-", "    ")).split())
    assert (split.top_words.spelling != split.top_words.word).sum() > 2


def test_flags_are_the_calls_that_the_metrics_count(split, cross_validated, rescored):
    for result in (split, cross_validated):
        flags = result.flags.query("split == 'test'")
        assert list(flags.flagged) == list(flags.probability >= flags.threshold)
        assert held_out(result, "specificity").combined == pytest.approx(
            recall_score(flags.label, flags.flagged.astype(int), pos_label=0)
        )
    assert rescored.flags.flagged.sum() == rescored.record["above_threshold"]


@pytest.mark.parametrize("run", ["split", "cross_validated", "rescored"])
def test_every_patients_reasons_add_up_to_their_log_odds(run, request):
    result = notestat.load(request.getfixturevalue(run).folder)
    totals = result.reasons.groupby("patient_id").contribution.sum()
    assert list(totals.index) == list(COHORT.patient_id)
    np.testing.assert_allclose(totals, logit(result.flags.probability), atol=1e-6)
    with_passages = set(result.passages.set_index(["patient_id", "word"]).index)
    assert with_passages == set(result.reasons.dropna().set_index(["patient_id", "word"]).index)


def test_score_gives_the_test_patients_the_same_reasons(split, rescored):
    test_patients = FOLDS.index[FOLDS == 0]
    for name in ("reasons", "passages"):
        tables = [getattr(result, name) for result in (split, rescored)]
        tables = [table[table.patient_id.isin(test_patients)] for table in tables]
        pd.testing.assert_frame_equal(*(table.sort_values(list(table), ignore_index=True) for table in tables))


def test_passages_are_of_their_note_and_say_what_it_says(rescored):
    passages = rescored.passages.merge(NOTES).merge(COHORT)
    assert len(passages) == len(rescored.passages)
    for row in passages.itertuples():
        assert (row.before + row.match + row.after).strip("… ") in " ".join(row.text.split())
    of_anchor = passages[passages.match.str.lower() == "diabetes"]
    is_affirmed = of_anchor.assertion.str.startswith("affirmed")
    assert list(is_affirmed) == list(of_anchor.word == "diabet")
    assert (is_affirmed == of_anchor.label).mean() > 0.95
    assert {"negated", "family"} <= set(of_anchor.assertion.str.split(", ").explode())


def test_note_text_is_only_under_private_and_only_on_request(rescored, split, cross_validated, predicted):
    page = Path(rescored.folder, "private/reasons.html").read_text()
    assert "Zorblat notes" in page
    assert "a&lt;b &amp;" in page
    assert "<script" not in page
    for result in (rescored, split, cross_validated):
        shared = [path for path in Path(result.folder).rglob("*.*") if "private" not in path.parts]
        texts = [pd.read_parquet(p).to_csv().encode() if p.suffix == ".parquet" else p.read_bytes() for p in shared]
        assert not any(b"orblat" in text or b"P0000" in text for text in texts)
    assert predicted.reasons is predicted.passages is None
    assert not list(Path(predicted.folder).rglob("reasons*"))


def test_a_fold_is_scored_as_if_it_were_the_test_set(split, cross_validated):
    assert list(cross_validated.flags.fold) == list(FOLDS)
    in_fold = (FOLDS == 0).to_numpy()
    for name in ("scores", "predictions"):
        pd.testing.assert_frame_equal(getattr(cross_validated, name)[in_fold], getattr(split, name)[in_fold])
    np.testing.assert_allclose(cross_validated.flags.threshold[in_fold], split.flags.threshold[in_fold])
    assert set(cross_validated.vocabulary.word) != set(split.vocabulary.word)


def test_the_auc_is_the_folds_mean_and_the_saved_model_is_of_all(cross_validated):
    patients = cross_validated.predictions.merge(cross_validated.flags[["patient_id", "label", "fold"]])
    for model, auc in held_out(cross_validated, "auc").items():
        assert auc == pytest.approx(np.mean([roc_auc_score(f.label, f[model]) for _, f in patients.groupby("fold")]))
    everyone = {"case": 50, "control": 110}
    assert cross_validated.record["split"] == {"train": everyone, "test": everyone}
    assert cross_validated.vocabulary.set_index("word").n_patients["diabet"] == 160
    assert repr(notestat.load(cross_validated.folder)) == repr(cross_validated)


def test_cross_validation_takes_the_place_of_a_split():
    with pytest.raises(notestat.InputError, match="--cross-validate and --split-col were both given"):
        notestat.predict(NOTES, cohort=COHORT, anchor="diabetes", cross_validate=True, split_col="sex")
