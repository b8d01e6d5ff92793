import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import statsmodels.api as sm
from pandas.testing import assert_frame_equal

import notestat
from notestat.cooccurrence import blocks
from notestat.text.tokenizer import TokenRules
from tests import kernel, word_counts

pytestmark = pytest.mark.usefixtures("spark")
CLOSE = {"rtol": 1e-10, "atol": 1e-7}  # a standard error of zero is left at about 1e-8 by rounding


@pytest.fixture(autouse=True)
def many_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_PAIRS_FOR_ONE_SHARD", 200)


def test_rs_values(shared):
    result = notestat.pmi(shared / "data/synthea/notes.csv.gz", tokenizer="paper", vocab_size=300, min_patients=1)
    expected = pd.read_csv(shared / "reference/synthea-pmi.csv", index_col=["word", "context"])
    found = result.pmi.set_index(["word", "context"]).loc[expected.index, expected.columns]
    assert_frame_equal(found, expected, rtol=0, atol=1e-8)
    assert result.pmi.n_pairs.sum() == result.record["groups"]["all"]["ordered_pairs"] == 589_072


@pytest.mark.parametrize(("tokenizer", "vocab_size", "window"), [("clinical", 150, 2), ("paper", 0, 3)])
def test_spark_agrees_with_the_kernel(notes, tokenizer, vocab_size, window):
    result = notestat.pmi(notes, tokenizer=tokenizer, vocab_size=vocab_size, window=window, min_patients=1)
    corpus = list(kernel.corpus_of(notes, TokenRules(tokenizer), vocab_size or None).values())
    assert_frame_equal(result.pmi, kernel.pmi_table(corpus, window=window), **CLOSE)
    assert list(result.vocabulary.word) == kernel.by_frequency(corpus)


@pytest.mark.parametrize("bound", [11, 40])
def test_spark_agrees_with_the_kernel_on_a_cohort(notes, cohort, bound):
    cohort = cohort[:80]  # the other patients must not shape the vocabulary
    result = notestat.pmi(notes, cohort=cohort, vocab_size=200, min_patients=bound)
    corpus = kernel.corpus_of(notes[notes.patient_id.isin(cohort.patient_id)], vocab_size=200)
    groups = [[corpus[patient] for patient in cohort.patient_id[cohort.label == label]] for label in (1, 0)]
    found = kernel.estimates(*groups)

    assert len(result.contrast) > 20
    assert_frame_equal(result.pmi, kernel.pmi_table(*groups, min_patients=bound), **CLOSE)
    assert_frame_equal(result.contrast, kernel.contrast_table(found, bound), **CLOSE)
    words = word_counts.contrast_table(word_counts.of_corpora(*groups), min_patients=bound)
    assert_frame_equal(result.word_contrast, words.drop(columns=["group", "reference"]), **CLOSE)


def test_spark_agrees_with_the_kernel_on_overlap_weights(notes, cohort):
    result = notestat.pmi(notes, cohort=cohort, adjust="age", vocab_size=200, min_patients=13)
    corpus = kernel.corpus_of(notes, vocab_size=200)
    cohort = cohort.sort_values("label", ascending=False)
    chance_of_case = sm.Logit(cohort.label, sm.add_constant(cohort.age)).fit(disp=False, tol=1e-12).predict()
    weights = np.abs(cohort.label - chance_of_case)
    groups = [[corpus[patient] for patient in cohort.patient_id[cohort.label == label]] for label in (1, 0)]

    assert_frame_equal(result.pmi, kernel.pmi_table(*groups, min_patients=13, weights=weights), **CLOSE)
    assert_frame_equal(result.contrast, kernel.contrast_table(kernel.estimates(*groups, weights=weights), 13), **CLOSE)


def test_row_order_partitions_and_patients_names_change_nothing(spark, notes):
    expected, rng = notestat.pmi(notes).pmi, np.random.default_rng(0)
    for n_partitions in (1, 7):
        names = dict(zip(notes.patient_id.unique(), rng.permutation(10_000).astype(str), strict=False))
        changed = (
            notes[["text"]].assign(patient_id=notes.patient_id.map(names).map(str)).sample(frac=1, random_state=rng)
        )
        frame = spark.createDataFrame(changed).repartition(n_partitions)
        assert_frame_equal(notestat.pmi(frame).pmi, expected, **CLOSE)


def test_copying_every_note_leaves_the_clustered_errors(notes):
    once, thrice = (notestat.pmi(pd.concat([notes] * copies)).pmi for copies in (1, 3))
    assert_frame_equal(thrice, once.assign(n_pairs=3 * once.n_pairs, se_naive=once.se_naive / 3**0.5), **CLOSE)


def test_a_vocabulary_too_large_for_two_bytes():
    words = [f"w{i}" for i in range(33_000)]
    notes = pd.DataFrame({"patient_id": ["a", "b"], "text": " ".join(words)})
    found = notestat.pmi(notes, vocab_size=0, window=1, min_patients=2).pmi
    neighbours = set(pairwise(words))
    assert set(zip(found.word, found.context, strict=True)) == neighbours | {(b, a) for a, b in neighbours}


def test_the_run_folder(synthetic, tmp_path):
    out = tmp_path / "a run [1]"
    result = notestat.pmi(synthetic.notes, out, cohort=synthetic.cohort, anchor="diabetes")
    columns = {path.stem: " ".join(pd.read_parquet(path)) for path in out.glob("*.parquet")}
    pmi = "group word context n_pairs n_patients eff_patients pmi se_naive se_cluster se_jackknife"
    pmi += " ci_low ci_high prob prob_se"
    counts, test = "status n_patients_case n_patients_control", "se ci_low ci_high p_value q_value"
    rates = "rate_case rate_control word_rate_case word_rate_control context_rate_case context_rate_control"

    assert columns == {
        "vocabulary": "word n_tokens n_patients",
        "pmi": pmi,
        "contrast": f"word context {counts} pmi_case pmi_control difference {test} excess {rates}",
        "word_contrast": f"word {counts} log_rate_ratio {test} excess rate_case rate_control",
        "anchor": f"{pmi} end spelling",
        "spellings": "word spelling",
        "balance": "group reference covariate level statistic is_adjusted value_case value_control smd_before "
        "weighted_case weighted_control smd_after",
    }
    assert {str(path.relative_to(out)) for path in out.rglob("*.*")} == {"run.json", *result.record["files"]}
    loaded = notestat.load(out)
    assert loaded.record == result.record == json.loads((out / "run.json").read_text())
    assert repr(loaded) == repr(result)
    for name in columns:
        assert_frame_equal(getattr(loaded, name), getattr(result, name))


def test_every_row_is_accounted_for():
    texts = {
        "a": ["x y z", "", None],
        "b": ["x y", " \n"],
        "c": ["y x q", "the 42"],
        "d": ["x y"],
        "e": ["x"],
        "f": ["x y"] * 2,
    }
    notes = pd.DataFrame(
        [(patient, text) for patient in texts for text in texts[patient]], columns=["patient_id", "text"]
    )
    cohort = pd.DataFrame({"patient_id": list("abcdeg"), "label": [1, 1, 0, 0, 0, 1]})
    result = notestat.pmi(notes, cohort=cohort, vocab_size=3, min_patients=2)

    counts = dict(result.record["counts"])
    del counts["repeated_text"]  # test_copies.py checks those shares
    assert not any(counts.pop("text", {}).values())
    assert counts == {
        "notes": {"read": 11, "used": 5, "left_out": {"not_in_cohort": 2, "empty": 3, "no_words": 1}},
        "patients": {"read": 6, "used": 4, "left_out": {"not_in_cohort": 1, "no_pairs": 1}},
        "cohort": {"read": 6, "used": 4, "left_out": {"repeated": 0, "no_notes": 1, "no_pairs": 1}},
        "tokens": {"read": 11, "used": 10, "left_out": {"outside_vocabulary": 1}},
        "words": {"read": 3, "used": 2, "left_out": {"under_min_patients": 1}},
        "pairs": {"read": 4, "used": 2, "left_out": {"under_min_patients": 2}},
        "skipped_lines": {},
        "layout": None,
        "copies": {"repeats": 0, "shared": 2},
        "markup": 0,
    }
    assert "11 read, 5 used; left out: 2 missing from the cohort, 3 empty, 1 with no words" in result.summary()
    assert result.contrast.empty


def test_ids_that_may_mark_missing_ones_get_a_warning_and_the_users_files_stay(tmp_path):
    file = tmp_path / "private/work/notes.csv"
    file.parent.mkdir(parents=True)
    file.write_text("patient_id,text\n" + "NULL,x y\n" * 5 + "1,x y\n2,x y\n2,y z\n")
    result = notestat.pmi(file, tmp_path)
    assert "Warning: 5 notes have an id that reads like a mark for a missing value" in result.summary()
    spread = {"median_notes": 2, "most_notes": 5, "top_tenth_share": 0.3 * 5 / 8}
    assert result.record["groups"]["all"] == pytest.approx({"patients": 3, "ordered_pairs": 16, **spread})
    assert list(file.parent.iterdir()) == [file]


def test_parquet_with_undecoded_text_is_bad_input(tmp_path):
    pq.write_table(
        pa.table({"patient_id": ["1", "2"], "text": pa.array([b"x y", b"don\x92t"]).view(pa.string())}),
        tmp_path / "n.parquet",
    )
    with pytest.raises(notestat.InputError, match="not valid UTF-8"):
        notestat.pmi(tmp_path / "n.parquet")


def test_a_rerun_reuses_only_the_stages_that_still_hold(notes, tmp_path, capsys):
    file = tmp_path / "notes.csv"

    def kept(**options):
        result = notestat.pmi(file, work_dir=tmp_path / "work", **options)
        return [line.split(":")[0] for line in capsys.readouterr().err.splitlines() if "kept" in line], result.pmi

    notes.to_csv(file, index=False)
    (none, first), (every, again) = kept(), kept()
    assert (none, len(every)) == ([], 6)
    assert_frame_equal(again, first)
    assert kept(window=1)[0] == [step for step in every if step != "Estimating pairs"]
    assert kept(stem=False)[0] == ["Reading the notes", "Checking the notes"]
    notes[1:].to_csv(file, index=False)
    assert kept()[0] == []


def test_a_session_that_the_caller_brings_is_left_as_it_was(spark, notes):
    before = spark.sql("SET").collect()
    notestat.pmi(spark.createDataFrame(notes[["patient_id", "text"]]))
    assert spark.sql("SET").collect() == before
