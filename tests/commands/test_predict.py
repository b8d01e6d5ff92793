import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pandas.testing import assert_frame_equal
from scipy.special import logit
from sklearn.metrics import brier_score_loss, precision_score, recall_score, roc_auc_score

import notestat
from notestat.prediction.split import draw_folds
from notestat.schema import SCORES
from tests import kernel, literal

pytestmark = pytest.mark.usefixtures("spark")


def by_the_paper(notes, cohort, scored, weighers, window=2, average="ratio"):
    """The scores of the patients `scored`, with weights from the training patients `weighers`."""
    corpus, training = kernel.corpus_of(notes), cohort.patient_id[cohort.split == "train"]
    writers = Counter(word for patient in training for word in set().union(*corpus[patient]))
    words = [word for word in kernel.by_frequency([corpus[p] for p in training])[:120] if writers[word] >= 11]
    cut = {p: [[word for word in note if word in words] for note in own] for p, own in corpus.items()}
    groups = [[cut[p] for p in weighers.patient_id[weighers.label == label]] for label in (1, 0)]
    return literal.patient_scores([cut[p] for p in scored], *groups, words, "diabet", window, average)


def test_the_scores_are_equation_14_cross_fitted(predicted, notes, split_cohort):
    training = split_cohort.query("split == 'train'")
    folds = draw_folds(training.set_index("patient_id"), n_folds=5, seed=0).to_numpy()
    parts = [(training[folds == fold], training[folds != fold]) for fold in range(5)]
    for scored, weighers in [*parts, (split_cohort.query("split == 'test'"), training)]:
        found = predicted.scores.set_index("patient_id").loc[scored.patient_id, SCORES]
        np.testing.assert_allclose(
            found, by_the_paper(notes, split_cohort, scored.patient_id, weighers), atol=1e-10, rtol=0
        )


def test_the_papers_plain_way_with_mean_pmi_and_wordless_notes(predict_on, notes, split_cohort):
    silent = split_cohort.patient_id[0]
    notes.loc[(notes.index % 7 == 0) & notes.patient_id.duplicated(), "text"] = ""
    notes.loc[notes.patient_id == silent, "text"] = "xylophone"
    result = predict_on(notes, split_cohort, cross_fit=False, average="pmi", window=3)
    expected = by_the_paper(
        notes, split_cohort, result.scores.patient_id, split_cohort.query("split == 'train'"), 3, "pmi"
    )
    np.testing.assert_allclose(result.scores[SCORES], expected, atol=1e-10, rtol=0)
    assert list(result.scores.patient_id[result.scores.probability.isna()]) == [silent]
    assert "1 with no word of the vocabulary" in result.summary()

    training = result.scores.query("split == 'train'").dropna()
    unlogged = sm.Logit(training.label, sm.add_constant(training[SCORES[:2]])).fit(disp=False)
    np.testing.assert_allclose(result.coefficients.query("model == 'anchor'").coefficient, unlogged.params, rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "terms"),
    [("anchor_case", SCORES[:1]), ("all_pairs", SCORES[2:]), ("covariates_anchor", [*SCORES[:2], "sex", "bmi"])],
)
def test_models_and_metrics_are_statsmodels_and_scikit_learns(predicted, split_cohort, model, terms):
    patients = predicted.scores.merge(split_cohort[["patient_id", "sex", "bmi"]])
    is_training = patients.split == "train"
    other_sex = patients.sex != patients.sex[is_training].mode()[0]
    bmi = patients.bmi.fillna(patients.bmi[is_training].mean())
    design = sm.add_constant(np.log(patients[SCORES]).assign(sex=other_sex * 1.0, bmi=bmi)[terms])
    fit = sm.Logit(patients.label[is_training], design[is_training]).fit(disp=False)
    found = predicted.coefficients.query("model == @model")[["coefficient", "se", "ci_low", "ci_high", "p_value"]]
    np.testing.assert_allclose(found, np.c_[fit.params, fit.bse, fit.conf_int(), fit.pvalues], rtol=1e-5)

    labels, probability = patients.label[~is_training], fit.predict(design[~is_training])
    metrics = predicted.metrics.query("model == @model and split == 'test'").set_index("metric").value
    called, ones = probability >= metrics.threshold, np.ones(len(labels))
    expected = {
        "auc": roc_auc_score(labels, probability),
        "brier": brier_score_loss(labels, probability),
        "sensitivity": recall_score(labels, called),
        "specificity": recall_score(labels, called, pos_label=0),
        "ppv": precision_score(labels, called),
        "calibration_slope": sm.Logit(labels, np.c_[ones, logit(probability)]).fit(disp=False).params.iloc[1],
        "calibration_intercept": sm.Logit(labels, ones, offset=logit(probability)).fit(disp=False).params.iloc[0],
    }
    assert metrics[list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)


def test_the_baselines_count_what_they_say(predicted, notes):
    own = predicted.predictions.set_index("patient_id")
    assert own.n_notes.to_dict() == notes.patient_id.value_counts().to_dict()
    keyword = notes.text.str.count(r"(?i)\bdiabet(es|ic)\b").groupby(notes.patient_id).sum()
    assert own.n_keyword.to_dict() == keyword.to_dict()


def test_test_patients_notes_labels_and_covariates_change_nothing_in_the_model(
    predicted, predict_on, notes, split_cohort
):
    cohort, is_test = split_cohort.copy(), split_cohort.split == "test"
    cohort.loc[is_test, "label"], cohort.loc[is_test, "bmi"] = 1 - cohort.label, 99
    theirs = notes.patient_id.isin(cohort.patient_id[is_test])
    changed = predict_on(pd.concat([notes[theirs].assign(text="zebra diabetes " * 500), notes[::-1]]), cohort)
    before, after = ({f.name: f.read_bytes() for f in Path(r.folder, "model").iterdir()} for r in (predicted, changed))
    assert set(before) == {"model.json", "words.parquet"}
    assert before == after
    assert not changed.metrics.value.equals(predicted.metrics.value)


def test_shuffled_labels_give_an_auc_of_a_half(predict_on, tmp_path):
    made = notestat.simulate(tmp_path, n_patients=2500, n_notes=2500, quiet=True)
    cohort, aucs = pd.read_parquet(made.cohort), []
    for seed in range(3):
        shuffled = cohort.assign(label=np.random.default_rng(seed).permutation(cohort.label))
        metrics = predict_on(made.notes, shuffled, seed=seed).metrics
        aucs.append(metrics.query("split == 'test' and metric == 'auc'").set_index("model").value)
    assert list(sum(aucs) / 3) == pytest.approx([0.5] * 14, abs=0.03)


def test_no_id_and_no_rare_name_leaves_private(predict_on, notes, split_cohort, capfd):
    few = split_cohort.query("split == 'train' and label == 1").patient_id[:3]
    notes.loc[notes.patient_id.isin(few), "text"] += " Zorblat diabetes" * 200
    cohort = split_cohort.assign(doctor=np.where(split_cohort.patient_id.isin(few), "Quillon", "other"))

    def shared(**options):
        result = predict_on(notes, cohort, covariates="doctor", quiet=False, **options)
        files = [path for path in Path(result.folder).rglob("*.*") if "private" not in path.parts]
        files = [path for path in files if path.suffix != ".png"]  # each is the picture of an SVG
        texts = [pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else path.read_text() for path in files]
        return " ".join([*texts, *capfd.readouterr(), result.summary()]).lower()

    secrets, bounded, unbounded = (
        ["zorblat", "quillon", *cohort.patient_id.str.lower()],
        shared(),
        shared(min_patients=3),
    )
    assert [secret for secret in secrets if secret in bounded] == []
    assert [secret for secret in secrets if secret in unbounded] == ["zorblat", "quillon"]


def test_only_notes_in_the_period_count(predict_on, notes, split_cohort):
    days_before = np.resize([31, 365, 100, 30, 366, 0, -5, np.nan], len(notes))
    index_dates = pd.Timestamp("2020-06-01") + pd.to_timedelta(split_cohort.index, "D")
    cohort = split_cohort.assign(index_date=index_dates.strftime("%d.%m.%Y"), site=split_cohort.index % 10 > 0)
    dates = notes.patient_id.map(dict(zip(cohort.patient_id, index_dates, strict=True))) - pd.to_timedelta(
        days_before, "D"
    )
    dated = predict_on(notes.assign(date=dates), cohort, gap_days=30, lookback_days=365, subgroup="site=yes")

    in_site = notes.patient_id.isin(cohort.patient_id[cohort.site])
    by_hand = predict_on(notes[in_site & np.isin(days_before, [31, 365, 100])], split_cohort)
    assert_frame_equal(dated.scores, by_hand.scores)
    reasons = {"too_late": [30, 0, -5], "too_early": [366]}
    expected = {reason: np.isin(days_before[in_site], days).sum() for reason, days in reasons.items()}
    expected |= {"no_date": np.isnan(days_before[in_site]).sum(), "outside_subgroup": (~in_site).sum()}
    assert {reason: n for reason, n in dated.record["counts"]["notes"]["left_out"].items() if n} == expected
    assert "so the model forecasts" in " ".join(dated.summary().split())
    assert "does not forecast them" in " ".join(by_hand.summary().split())


def test_the_run_folder(predicted):
    folder, loaded = Path(predicted.folder), notestat.load(predicted.folder)
    assert repr(loaded) == repr(predicted)
    for name in ("metrics", "comparisons", "coefficients", "scores"):
        assert_frame_equal(getattr(loaded, name), getattr(predicted, name))
    header = "model,vectors,variant,seed,dataset,split,metric,value,ci_low,ci_high,n\n"
    assert (folder / "metrics.csv").read_text().startswith(header)
    columns = "patient_id label split anchor_case anchor_control all_case all_control probability"
    assert " ".join(pd.read_parquet(folder / "private/scores.parquet")) == columns
    models = (
        "anchor all_pairs four_scores covariates covariates_anchor keyword affirmed_keyword tfidf note_count combined"
    )
    assert list(loaded.metrics.model.unique()) == [*SCORES, *models.split()]
    assert json.loads((folder / "model/model.json").read_text())["method"] == "combined"


def test_an_anchor_that_no_control_writes(shared):
    cases = pd.read_csv(shared / "data/codiesp/cases.csv.gz")
    result = notestat.predict(cases, cohort=cases, patient_col="case_id", label_col="e11", anchor="diabetes")
    assert result.record["split"] == {"train": {"case": 25, "control": 275}, "test": {"case": 17, "control": 183}}
    summary = " ".join(result.summary().split())
    assert "anchor_control is constant in training" in summary
    assert "penalised, by Firth's method" in summary
    assert "anchor scores lose to a plain count of the keyword" in summary


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda c: c.assign(label=1), {}, r"has 1 value \(1\)"),
        (lambda c: c.assign(label=c.index % 3), {}, r"has 3 values \(0, 1, 2\)"),
        (lambda c: c.assign(label=c.label + 1), {}, r"two values \(1, 2\) that do not say .* --case-label"),
        (lambda c: c.assign(label=c.index < 3), {}, "too few cases to split"),
        (
            lambda c: pd.concat([c, c[:1].assign(label=1 - c.label)]),
            {},
            "1 patient is listed twice .* different labels",
        ),
        (lambda c: c.assign(patient_id=c.index), {}, "no id in common"),
        (lambda c: c, {"covariates": "sex,bmii"}, "no column 'bmii'. Its columns are .* bmi"),
        (lambda c: c, {"covariates": "label"}, "named for two purposes"),
        (lambda c: c, {"gap_days": 30}, "No index dates"),
        (lambda c: c.assign(split="validation"), {}, "neither train nor test"),
        (lambda c: c.assign(index_date=c.label.map({1: "2020-01-01"})), {}, "Controls need a date too"),
    ],
)
def test_bad_input(notes, cohort, tmp_path, change, options, message):
    with pytest.raises(notestat.InputError, match=message):
        notestat.predict(notes, tmp_path, cohort=change(cohort), anchor="diabetes", **options)
    assert not (tmp_path / "run.json").exists()
