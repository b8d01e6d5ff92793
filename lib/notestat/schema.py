"""Names and types that the layers share, and the columns of the run folder's tables."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.float64]

# In a run of word codes: no window or phrase reaches across this place.
BREAK = -1

# Inside the package, a group is its position in one of these.
ONE_GROUP = ("all",)
COHORT_GROUPS = ("case", "control")
CASE, CONTROL = 0, 1
BAD_LABEL = -1

VOCABULARY_COLUMNS = ["word", "n_tokens", "n_patients"]
PMI_COLUMNS = [
    "group", "word", "context", "n_pairs", "n_patients", "eff_patients", "pmi",
    "se_naive", "se_cluster", "se_jackknife", "ci_low", "ci_high", "prob", "prob_se",
]  # fmt: skip
_TEST_COLUMNS = ["se", "ci_low", "ci_high", "p_value", "q_value"]
_STATUS_COLUMNS = ["status", "n_patients_case", "n_patients_control"]
CONTRAST_COLUMNS = ["word", "context", *_STATUS_COLUMNS, "pmi_case", "pmi_control", "difference", *_TEST_COLUMNS]
WORD_CONTRAST_COLUMNS = ["word", *_STATUS_COLUMNS, "log_rate_ratio", *_TEST_COLUMNS]
ANCHOR_COLUMNS = [*PMI_COLUMNS, "end", "spelling"]
