import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import notestat
from notestat.groups import Groups
from notestat.spark.stages import patients, word_tests
from tests import word_counts


def test_spark_agrees_with_the_kernel_over_shards_groups_and_covariates(spark, monkeypatch):
    monkeypatch.setattr(word_tests, "_COUNTS_FOR_ONE_SHARD", 1000)
    monkeypatch.setattr(patients, "_BYTES_A_CALL", 1)
    rng = np.random.default_rng(1)
    counts = word_counts.draw(0, 240, 0, n_words=130).counts
    counts[5] = 0  # a patient with no word has no covariate in the test
    groups = np.arange(240) % 3
    age = rng.normal(60 + 4 * groups, 10).round()
    vocabulary = [f"w{place}" for place in range(130)]
    ids = rng.permutation(240).astype(str)
    notes = pd.DataFrame({"patient_id": ids, "text": [" ".join(np.repeat(vocabulary, row)) for row in counts]})
    sites = pd.DataFrame({"patient_id": ids, "site": np.array(["a", "b", "c"])[groups], "age": age})

    frame = spark.createDataFrame(notes).repartition(4)
    options = {"by": "site", "reference": "b", "adjust": "age,record_length", "common_shift": "keep"}
    result = notestat.pmi(frame, cohort=sites, quiet=True, **options)

    cohort = word_counts.Cohort(counts, groups, age[:, None], vocabulary)
    expected = word_counts.contrast_table(
        cohort,
        groups=Groups(("a", "b", "c"), reference=1),
        min_patients=11,
        removes_shift=False,
        adjusts_for_length=True,
    )
    by_word = ["group", "word"]
    assert len(expected) > 200
    assert_frame_equal(
        *(table.set_index(by_word).sort_index() for table in (result.word_contrast, expected)), rtol=1e-6
    )
    assert result.record["word_test"] == {"a": "score", "c": "score"}
    for shift in result.record["common_shift"]["words"].values():
        assert not shift["removed"]
        assert abs(shift["value"]) < 0.1


@pytest.mark.usefixtures("spark")
def test_a_word_that_makes_every_cases_record_longer_is_found_with_a_warning():
    labels = np.arange(60) % 2
    texts = np.where(labels, "cough fever rash insulin", "cough fever rash")
    cohort = pd.DataFrame({"patient_id": range(60), "label": labels})
    result = notestat.pmi(cohort[["patient_id"]].assign(text=texts), cohort=cohort, quiet=True)

    assert result.word_contrast.set_index("word").q_value["insulin"] < 1e-4
    assert result.record["word_test"] == {"case": "ratio"}
    assert result.record["common_shift"]["words"] == {"case": {"value": None, "removed": False, "n_rows": 4}}
    assert "cannot be compared between records of like length" in result.summary()
