"""Names and types that the layers share, and the columns of the run folder's tables."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

# In a run of word codes: no window or phrase reaches across this place.
BREAK = -1

# The positions of a cohort's two groups.
CASE, CONTROL = 0, 1

# In the metadata of the Parquet files that `simulate` writes, so that every result from them can say so.
SYNTHETIC = b"notestat.synthetic"

# The covariate that --adjust knows without a column: the log of a record's tokens.
RECORD_LENGTH = "record_length"

SCORES = ["anchor_case", "anchor_control", "all_case", "all_control"]
AFFIRMED = "affirmed_keyword"
BASELINES = ["keyword", AFFIRMED, "tfidf", "note_count"]

VOCABULARY_COLUMNS = ["word", "n_tokens", "n_patients"]
PMI_COLUMNS = [
    "group", "word", "context", "n_pairs", "n_patients", "eff_patients", "pmi",
    "se_naive", "se_cluster", "se_jackknife", "ci_low", "ci_high", "prob", "prob_se",
]  # fmt: skip
_TEST_COLUMNS = ["se", "ci_low", "ci_high", "p_value", "q_value"]
_STATUS_COLUMNS = ["status", "n_patients_case", "n_patients_control"]
CONTRAST_COLUMNS = [
    "word", "context", *_STATUS_COLUMNS, "pmi_case", "pmi_control", "difference", *_TEST_COLUMNS, "excess",
    "rate_case", "rate_control", "word_rate_case", "word_rate_control", "context_rate_case", "context_rate_control",
]  # fmt: skip
WORD_CONTRAST_COLUMNS = [
    "word", *_STATUS_COLUMNS, "log_rate_ratio", *_TEST_COLUMNS, "excess", "rate_case", "rate_control",
]  # fmt: skip
BALANCE_COLUMNS = [
    "group", "reference", "covariate", "level", "statistic", "is_adjusted",
    "value_case", "value_control", "smd_before", "weighted_case", "weighted_control", "smd_after",
]  # fmt: skip
ANCHOR_COLUMNS = [*PMI_COLUMNS, "end", "spelling"]
METRIC_COLUMNS = [
    "model", "vectors", "variant", "seed", "dataset", "split", "metric", "value", "ci_low", "ci_high", "n",
]  # fmt: skip
COMPARISON_COLUMNS = ["model", "reference", "difference", "ci_low", "ci_high", "p_value", "n"]
COEFFICIENT_COLUMNS = ["model", "term", "coefficient", "se", "ci_low", "ci_high", "p_value", "fit"]
SCORE_COLUMNS = ["patient_id", "label", "split", *SCORES, "probability"]
