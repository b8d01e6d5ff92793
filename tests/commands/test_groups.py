"""--by and --adjust, from the options to the run folder."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.special import expit

import notestat
from notestat import InputError

CLOSE = {"rtol": 1e-9, "atol": 1e-7}
FILLERS = [f"w{number}" for number in range(16)]
CONFOUNDED = {"old", "frail"}
PLANTED = {"insulin", "pen"}
STUDY = """
format_version = 1

[steps.pmi]
command = "pmi"
notes = "notes.csv"
cohort = "cohort.parquet"
by = "is_ill"
reference = true
adjust = ["age"]
common_shift = "keep"
"""


@pytest.fixture(scope="module")
def confounded():
    """Notes and their cohort. Age moves both the label and "old frail"; only the label moves "insulin pen"."""
    rng = np.random.default_rng(1)
    age = rng.normal(0, 1, 1000)
    label = rng.random(len(age)) < expit(1.2 * age)

    def phrases(first, second, share_together, n_apart):
        n_together = rng.binomial(4, share_together)
        return [f"{first} {second}"] * n_together + [first, second] * (n_apart - n_together)

    texts = []
    for years, is_case in zip(age, label, strict=True):
        parts = list(rng.choice(FILLERS, rng.integers(60, 120)))
        parts += phrases("old", "frail", expit(years), 4) + ["gait"] * rng.poisson(np.clip(3 + years, 0, None))
        parts += phrases("insulin", "pen", 0.6 if is_case else 0.3, 4) + ["foot"] * rng.poisson(4 if is_case else 2)
        texts.append(" ".join(rng.permutation(parts)))
    ids = [f"p{number}" for number in range(len(age))]
    cohort = pd.DataFrame({"patient_id": ids, "label": label.astype(int), "age": (60 + 10 * age).round(1)})
    return pd.DataFrame({"patient_id": ids, "text": texts}), cohort


@pytest.fixture(scope="module")
def run_pmi(spark, confounded):
    def run_pmi(notes=confounded[0], cohort=confounded[1], **options):
        return notestat.pmi(notes, cohort=cohort, window=1, stem=False, quiet=True, **options)

    return run_pmi


@pytest.fixture(scope="module")
def crude(run_pmi):
    return run_pmi()


@pytest.fixture(scope="module")
def adjusted(run_pmi):
    return run_pmi(adjust="age,record_length")


def discoveries(result):
    pairs = result.contrast[result.contrast.q_value < 0.05]
    words = result.word_contrast[result.word_contrast.q_value < 0.05]
    return [{*pair} for pair in zip(pairs.word, pairs.context, strict=True)], set(words.word)


def test_adjusting_removes_what_the_confounder_does_and_keeps_the_planted_effect(crude, adjusted):
    pairs, words = discoveries(crude)
    assert CONFOUNDED in pairs
    assert PLANTED in pairs
    assert words == {"gait", "foot"}

    pairs, words = discoveries(adjusted)
    assert PLANTED in pairs
    assert not any(pair & CONFOUNDED for pair in pairs)
    assert words == {"foot"}


def test_the_record_and_the_balance_say_what_was_adjusted(confounded, crude, adjusted):
    notes, cohort = confounded
    log_lengths = np.log(notes.text.str.split().str.len()).groupby(cohort.label).mean()
    [row] = crude.balance.itertuples()
    assert (row.group, row.reference, row.covariate, row.is_adjusted) == ("case", "control", "record_length", False)
    assert [row.value_case, row.value_control] == pytest.approx(list(np.exp(log_lengths[[1, 0]])))
    assert "adjusted_for" not in crude.record

    balance = adjusted.balance.set_index("covariate")
    assert balance.value_case["age"] == pytest.approx(cohort.age[cohort.label == 1].mean())
    assert list(balance.smd_after) == pytest.approx([0, 0], abs=1e-8)
    assert adjusted.record["adjusted_for"] == ["age", "record_length"]
    for name, group in adjusted.record["groups"].items():
        assert 250 < group.pop("effective_patients") < 450
        assert group == crude.record["groups"][name]
    assert adjusted.pmi.se_naive.isna().all()
    assert adjusted.record["counts"]["tokens"] == crude.record["counts"]["tokens"]


def test_row_order_partitions_and_by_label_change_no_number(spark, run_pmi, confounded, adjusted):
    notes, cohort = (table.sample(frac=1, random_state=0) for table in confounded)
    frame = spark.createDataFrame(notes).repartition(5)
    result = run_pmi(frame, cohort, by="label", reference=0, adjust=["age", "record_length"])

    for name in ("contrast", "word_contrast"):
        table = getattr(result, name)
        assert set(zip(table.group, table.reference, strict=True)) == {("1", "0")}
        assert_frame_equal(table.drop(columns=["group", "reference"]), getattr(adjusted, name), **CLOSE)
    pmi = pd.concat([result.pmi[result.pmi.group == name] for name in "10"], ignore_index=True)
    assert_frame_equal(pmi.drop(columns="group"), adjusted.pmi.drop(columns="group"), **CLOSE)


def test_three_groups_have_their_own_names_and_whoever_is_in_none_is_counted(run_pmi, confounded, tmp_path):
    notes, cohort = confounded
    site = np.where(cohort.label == 1, "all", np.where(cohort.index % 3, "Case", "control")).astype(object)
    site[:5] = None
    site[5:8] = "SECRET"
    site[8:28] = "Annex"  # large enough, until 15 of its patients have no note before their index date
    site[28:40] = [f" {name.upper()}" for name in site[28:40]]
    index_date = np.where(cohort.index.isin(range(8, 23)), "2019-01-01", "2021-01-01")
    cohort = cohort.drop(columns="label").assign(site=site, index_date=index_date)
    options = {"by": "site", "adjust": "age", "anchor": "insulin", "index_dates": True, "out": tmp_path}
    result = run_pmi(notes.assign(date="2020-01-01"), cohort, **options)

    sizes = cohort.site[28:].str.strip().str.lower().value_counts()
    names = ["all", "Case", "control"]
    assert {name: group["patients"] for name, group in result.record["groups"].items()} == {
        name: sizes[name.lower()] for name in names
    }
    assert result.record["reference"] == "all"
    assert set(result.pmi.group) == set(result.anchor.group) == set(names)
    for table in (result.contrast, result.word_contrast, result.balance):
        assert set(zip(table.group, table.reference, strict=True)) == {("Case", "all"), ("control", "all")}
    foot = result.word_contrast[result.word_contrast.word == "foot"]
    assert list(foot.log_rate_ratio) == pytest.approx([np.log(0.5)] * 2, abs=0.15)
    assert (result.balance.smd_after[result.balance.is_adjusted].abs() < 0.1).all()

    for unit in ("notes", "patients", "cohort"):
        account = result.record["counts"][unit]
        assert (account["used"], account["left_out"]["no_level"], account["left_out"]["small_group"]) == (972, 5, 8)
    shown = result.summary() + (tmp_path / "report.html").read_text() + (tmp_path / "run.json").read_text()
    assert "8 patients are left out because under 11" in result.summary()
    assert "SECRET" not in shown
    assert "Annex" not in shown
    assert_frame_equal(notestat.load(tmp_path).balance, result.balance)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "age", "cohort": None}, "--by has no --cohort"),
        ({"adjust": "record_length", "cohort": None}, "--adjust has no --cohort"),
        ({"reference": "0"}, "--reference has no --by"),
        ({"by": "label", "case_label": "1"}, "--by and --case-label do not go together"),
        ({"by": "site"}, "no column 'site'.* with --by"),
        ({"by": "patient_id"}, "named for two purposes"),
        ({"adjust": "bmi"}, "no column 'bmi'.* named in --adjust"),
        ({"adjust": "Label"}, "also gives the groups"),
        ({"adjust": "age", "by": "age"}, "also gives the groups"),
        ({"adjust": "age,Age"}, "listed twice"),
        ({"adjust": "age", "categorical": "site"}, "'site' is in --categorical"),
    ],
)
def test_options_that_do_not_fit_are_refused_before_any_work(confounded, options, message):
    notes, cohort = confounded
    with pytest.raises(InputError, match=message):
        notestat.pmi(notes, **{"cohort": cohort} | options)


def test_a_study_file_takes_the_options(spark, confounded, tmp_path):
    notes, cohort = (table[:60] for table in confounded)
    notes.to_csv(tmp_path / "notes.csv", index=False)
    cohort.assign(is_ill=cohort.label == 1).to_parquet(tmp_path / "cohort.parquet")
    (tmp_path / "study.toml").write_text(STUDY)
    notestat.run(tmp_path / "study.toml", tmp_path / "out", quiet=True)

    record = notestat.load(tmp_path / "out/pmi").record
    assert (list(record["groups"]), record["reference"]) == (["false", "true"], "true")
    assert record["adjusted_for"] == ["age"]
    assert not record["common_shift"]["pairs"]["false"]["removed"]
