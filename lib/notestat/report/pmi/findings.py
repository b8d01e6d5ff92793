"""What a contrast between groups found, for the summary and the report alike. From shareable tables alone."""

from dataclasses import dataclass

import pandas as pd

FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Contrast:
    """contrast.parquet or word_contrast.parquet, with the words that describe it."""

    rows: pd.DataFrame
    file: str
    title: str
    effect: str  # the column of the estimated difference
    effect_name: str

    @classmethod
    def of_pairs(cls, rows: pd.DataFrame) -> "Contrast":
        return cls(rows, "contrast.parquet", "Pairs that go together more in one group", "difference", "PMI difference")

    @classmethod
    def of_words(cls, rows: pd.DataFrame) -> "Contrast":
        return cls(rows, "word_contrast.parquet", "Words that one group uses more", "log_rate_ratio", "log rate ratio")

    @property
    def n_tested(self) -> int:
        return int((self.rows.status == "tested").sum())

    @property
    def discoveries(self) -> pd.DataFrame:
        """The rows whose q-value is under the false discovery rate, the smallest p first."""
        return self.rows[self.rows.q_value < FALSE_DISCOVERY_RATE].sort_values("p_value", kind="stable")

    def too_rare_in(self, group: str) -> pd.DataFrame:
        """The rows that could not be tested for want of patients in `group`. The commonest words come first."""
        return self.rows[self.rows.status == f"rare_in_{group}s"]


def names_of(rows: pd.DataFrame) -> list[str]:
    """Each row's word, or its pair as `word + context`."""
    return [" + ".join(words) for words in rows.filter(["word", "context"]).to_numpy()]
