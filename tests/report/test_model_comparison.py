import numpy as np

from notestat.metrics.resampled import as_rows
from notestat.report.supervised.comparison import compare_models, study_headline


def run(f1, digest=None, source=None, test_set="a", **settings):
    """A caml run's record and resamples. Its draws lie within 0.01 of `f1`."""
    vectors = {"name": digest, "digest": digest, "source": source} if digest else None
    task = {"method": "caml", "baseline": "linear", "test_digest": test_set}
    record = {"command": "code", "task": task, "vectors": vectors, "settings": {"filters": 50} | settings}
    noise = np.append(0, np.linspace(-0.01, 0.01, 200))
    resamples = as_rows("caml", {"micro_f1": f1 + noise}, 99)
    resamples.loc[1] = as_rows("linear", {"micro_f1": 0.5 + noise}, 99).loc[0]
    return record, resamples


def test_each_arm_is_set_against_its_source_or_random_vectors_or_the_baseline():
    runs = {
        "random": run(0.6),
        "word2vec": run(0.8, "w", vectors="w.txt"),
        "mlle/seed=0": run(0.72, "m", "w", vectors="m.txt", seed=0),
        "mlle/seed=1": run(0.68, "m", "w", vectors="m.txt", seed=1),
        "frozen": run(0.6, "m", "w", freeze=True),
        "wider": run(0.9, "w", filters=99),
        "elsewhere": run(0.7, test_set="b"),
    }
    first, second = compare_models(runs)
    assert {arm.name: (arm.reference.name, arm.n_seeds, arm.difference["verdict"]) for arm in first.arms[1:]} == {
        "random": ("linear (baseline)", 1, "better"),
        "word2vec": ("random", 1, "better"),
        "mlle": ("word2vec", 2, "worse"),
        "frozen": ("random", 1, "unclear"),
        "wider": ("linear (baseline)", 1, "better"),
    }
    assert "better than their source in 0 of 1 comparisons, worse in 1" in study_headline([first, second])
    assert study_headline([second]) == "elsewhere has the highest micro F1, 0.700."
