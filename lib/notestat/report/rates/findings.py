"""What the summary, the page and the figures of `rates` all say. It is made from the shareable files alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from notestat.errors import plural
from notestat.rate_models.contrasts import MIN_PATIENTS_WITH, Status
from notestat.rate_models.tables import ALL
from notestat.report.mentions.findings import left_out_in_words
from notestat.report.rates.record import RatesRecord

Tables = Mapping[str, pd.DataFrame]

FALSE_DISCOVERY_RATE = 0.05

_MAX_NAME_LENGTH = 32
_RATE_WORDS = {"note": "% of notes", "patient": "% of patients", "word": "per 1,000 words"}
_WHY_UNTESTED = {
    Status.NOT_ESTIMABLE: "not estimable",
    Status.NOT_CONVERGED: "no convergence",
    Status.NO_VARIANCE: "no variance",
}


@dataclass(frozen=True)
class Findings:
    record: RatesRecord
    tables: Tables

    @property
    def unit(self) -> str:
        return self.record["settings"]["unit"]

    @property
    def by(self) -> str:
        return self.record["model"]["by"]

    @property
    def groups(self) -> list[str]:
        return self.record["model"]["groups"]

    @property
    def reference(self) -> str:
        return self.record["model"]["reference"]

    @property
    def is_adjusted(self) -> bool:
        return bool(self.record["model"]["covariates"])

    @property
    def fits(self) -> list[bool]:
        """The values of the column `adjusted`."""
        return [False, True] if self.is_adjusted else [False]

    @property
    def measure(self) -> str:
        return "rate ratio" if self.unit == "word" else "odds ratio"

    @property
    def rate_words(self) -> str:
        return _RATE_WORDS[self.unit]

    @property
    def scale(self) -> int:
        """From a stored rate to a shown one."""
        return 1 if self.unit == "word" else 100

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The rates of all periods together, by concept and group."""
        rates = self.tables["rates"]
        return rates[rates.period == ALL].set_index(["concept", "group"])

    @cached_property
    def by_period(self) -> pd.DataFrame:
        return self.tables["rates"][self.tables["rates"].period != ALL]

    @cached_property
    def ratios(self) -> pd.DataFrame:
        return self.tables["ratios"].set_index(["concept", "group", "adjusted"])

    @cached_property
    def main_ratios(self) -> pd.DataFrame:
        """The adjusted ones if there are any, and else the crude."""
        return self.tables["ratios"][self.tables["ratios"].adjusted == self.is_adjusted]

    @cached_property
    def discoveries(self) -> pd.DataFrame:
        ratios = self.main_ratios
        return ratios[ratios.q_value < FALSE_DISCOVERY_RATE].sort_values("p_value", kind="stable")

    @cached_property
    def concepts(self) -> list[str]:
        return list(self.tables["rates"].concept.unique())

    def leading(self, max_concepts: int) -> list[str]:
        """The concepts in the order of the list. Of too many, those with the smallest p-values."""
        smallest_p = self.main_ratios.groupby("concept", sort=False).p_value.min()
        chosen = set(smallest_p.sort_values(kind="stable").index[:max_concepts])
        return [concept for concept in self.concepts if concept in chosen]

    def label(self, group: str) -> str:
        """A group in a sentence or a legend. A level such as 1 or F says little without its column."""
        return f"{self.by} {group}" if 0 < len(group) <= 2 or group.lower() in ("yes", "true", "false") else group

    def short_label(self, group: str) -> str:
        return short(self.label(group))

    def headline(self) -> str:
        shown = self.main_ratios.dropna(subset="p_value")
        if shown.empty:
            return f"No concept has enough patients with a mention for a comparison by {self.by} to be shown."
        n_tested = shown.concept.nunique()
        n_found = self.discoveries.concept.nunique()
        between = "between before and after the event" if self.groups == ["before", "after"] else f"by {self.by}"
        if n_tested == 1:
            verb = "differs" if n_found else "does not clearly differ"
            return f"The use of {shown.concept.iloc[0]} {verb} {between}."
        if not n_found:
            return f"None of {n_tested:,} concepts clearly differs in use {between}."
        return f"{n_found:,} of {n_tested:,} concepts {'differs' if n_found == 1 else 'differ'} in use {between}."

    @property
    def n_not_compared(self) -> int:
        """The concepts that the headline leaves out, since none of their ratios can be shown."""
        return len(self.concepts) - self.main_ratios.dropna(subset="p_value").concept.nunique()

    def why_blank(self, ratio: pd.Series) -> str:
        """The words that stand for a ratio with no interval."""
        if ratio.status in _WHY_UNTESTED:
            return _WHY_UNTESTED[ratio.status]
        return "hidden: few patients" if ratio.status == Status.TESTED else "not tested: few patients"

    def clusters_in_words(self) -> str:
        n_authors = self.record["model"]["n_authors"]
        return f"patient and author ({plural(n_authors, 'author', 'authors')})" if n_authors else "patient"

    def copies_in_words(self) -> str:
        """What share of the mentions are no new remarks, and which matches did not count."""
        summary = self.record["mentions"]
        sentences = []
        if (share := summary["copied_share"]) is not None:
            sentences.append(f"{share:.1%} of the affirmed mentions are in a sentence that the record had before.")
            if share:
                sentences.append("To count a sentence once in each record, pass --copies once.")
                sentences.append("That also drops stock remarks written anew, which can pull a ratio towards 1.")
        elif self.record["settings"]["copies"] == "keep" and not (self.overall.rate == 0).all():
            sentences.append("The share of the mentions that are copies rests on too few patients to be shown.")
        if left_out := left_out_in_words(summary):
            sentences.append(f"Matches that were left out of these notes: {left_out}.")
        return " ".join(sentences)

    def footnotes(self) -> list[str]:
        """What a reader must know of the blanks in the tables."""
        sentences = []
        if self.tables["ratios"].status.isin([Status.RARE_IN_GROUP, Status.RARE_IN_REFERENCE]).any():
            without = "" if self.unit == "word" else f", and {MIN_PATIENTS_WITH} with a {self._row} that has none,"
            sentences.append(
                f"A ratio is tested only if {MIN_PATIENTS_WITH} patients with a mention{without} are on each side."
            )
        if self.tables["rates"][["rate", "n_patients_with", "n_mentions"]].isna().any(axis=None):
            sentences.append(
                f"A cell is blank, or a dash, if it rests on under {self.record['settings']['min_patients']} patients "
                "(--min-patients) or would give such a count away. The tables under private/ have every cell."
            )
        return sentences

    @property
    def _row(self) -> str:
        return "record" if self.unit == "patient" else "note"


def short(name: str) -> str:
    return name if len(name) <= _MAX_NAME_LENGTH else name[: _MAX_NAME_LENGTH - 1] + "…"


def digits(value: float, like: float | None = None) -> str:
    """Two decimals, or as many more as give two significant digits to it, or to `like`. `-` for no value."""
    if pd.isna(value):
        return "-"
    if abs(value) >= 1000:
        return f"{value:,.0f}" if abs(value) < 1e6 else f"{value:.1e}"
    size = abs(value if like is None else like)
    n_decimals = 2 if size == 0 or size >= 0.1 else min(6, 1 - int(np.floor(np.log10(size))))
    return f"{value:z.{n_decimals}f}"


def with_interval(value: Any, low: Any, high: Any) -> str:
    """`2.20 (1.65 to 2.94)`. An interval around 0 has the same decimals throughout."""
    if pd.isna(value) or pd.isna(low) or pd.isna(high):
        return digits(value)
    like = high - low if low < 0 else None
    return f"{digits(value, like)} ({digits(low, like)} to {digits(high, like)})"
