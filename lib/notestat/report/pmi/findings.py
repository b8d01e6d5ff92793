"""What the comparisons of groups found, for the summary and the report alike. From shareable tables alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from notestat.report.text import group_name
from notestat.run_record import CommonShift

FALSE_DISCOVERY_RATE = 0.05
# One discovery in twenty is false, so what a page opens with has to meet a stricter rate.
HEADLINE_RATE = 0.01

Tables = Mapping[str, pd.DataFrame]  # by the result's attributes
Unit = Literal["words", "pairs"]

_N_LEADING_WORDS = 8
_NO_SHIFT = CommonShift(value=None, removed=False, n_rows=0)  # in a folder from before shifts were estimated


@dataclass(frozen=True)
class Speller:
    """Stems as a reader knows them: by their commonest spelling, and an anchor with the synonyms merged into it."""

    spellings: Mapping[str, str]

    @classmethod
    def of(cls, record: Mapping[str, Any], tables: Tables) -> "Speller":
        spellings = {}
        if "spellings" in tables:
            spellings = dict(zip(tables["spellings"].word, tables["spellings"].spelling, strict=True))
        if "anchor" in record:
            first, *synonyms = record["settings"]["anchor"]
            spellings[record["anchor"]["token"]] = f"{first} (or {', '.join(synonyms)})" if synonyms else first
        return cls(spellings)

    def word(self, stem: str) -> str:
        return self.spellings.get(stem, stem)

    def names(self, rows: pd.DataFrame) -> list[str]:
        """Each row's word, or its pair as `word + context`."""
        return [" + ".join(map(self.word, stems)) for stems in rows.filter(["word", "context"]).to_numpy()]


@dataclass(frozen=True, eq=False)
class Contrast:
    """The words, or the pairs, of one group against the reference. Its `case` columns are that group's."""

    unit: Unit
    rows: pd.DataFrame
    group: str  # both as they are named in a sentence
    reference: str
    shift: CommonShift

    @property
    def file(self) -> str:
        return "word_contrast.parquet" if self.unit == "words" else "contrast.parquet"

    @property
    def title(self) -> str:
        return "Words that one group uses more" if self.unit == "words" else "Pairs that go together more in one group"

    @property
    def effect(self) -> str:
        """The column of the estimated difference."""
        return "log_rate_ratio" if self.unit == "words" else "difference"

    @property
    def effect_name(self) -> str:
        return "log rate ratio" if self.unit == "words" else "PMI difference"

    @property
    def null_value(self) -> float:
        """The difference that p and q test against."""
        return (self.shift["value"] or 0.0) if self.shift["removed"] else 0.0

    @property
    def n_tested(self) -> int:
        return int((self.rows.status == "tested").sum())

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The rows, with the discoveries first: those that one group alone has, and then the large as well as sure.

        That is the size of the interval's end that lies nearest to no difference. The other rows follow by their p.
        """
        rows = self.rows
        is_discovery = rows.q_value < FALSE_DISCOVERY_RATE
        sure_size = np.maximum(rows.ci_low - self.null_value, self.null_value - rows.ci_high)
        keys = pd.DataFrame(
            {
                "is_in_one_group": is_discovery & np.isinf(rows[self.effect]),
                "sure_size": sure_size.where(is_discovery),
                "p_value": rows.p_value,
            }
        )
        return rows.loc[keys.sort_values(list(keys), ascending=[False, False, True], kind="stable").index]

    @property
    def discoveries(self) -> pd.DataFrame:
        return self.ranked[self.ranked.q_value < FALSE_DISCOVERY_RATE]

    def headlines(self) -> list[tuple[str, pd.DataFrame]]:
        """Each of the two groups with the surest discoveries that are higher in it, where it has any."""
        surest = self.ranked[self.ranked.q_value < HEADLINE_RATE]
        excess = surest[self.effect] - self.null_value
        sides = [(self.group, surest[excess > 0]), (self.reference, surest[excess < 0])]
        return [(name, rows) for name, rows in sides if len(rows)]

    def too_rare(self) -> list[tuple[str, pd.DataFrame]]:
        """Each of the two groups with the rows that too few of its patients have to be tested, where there are any."""
        status = self.rows.status
        sides = [(self.reference, status == "rare_in_controls"), (self.group, status == "rare_in_cases")]
        return [(name, self.rows[is_rare]) for name, is_rare in sides if is_rare.any()]

    def shift_in_words(self) -> str:
        """What the common shift is, and whether it was removed. Empty where the run has no record of one."""
        if self.shift is _NO_SHIFT:
            return ""
        if self.shift["value"] is None:
            return f"Too few {self.unit} were tested to estimate a shift that they all share, so none was removed."
        shared = f"Unchanged {self.unit} share a {self.effect_name} of {self.shift['value']:+z.2f}"
        if self.shift["removed"]:
            return f"{shared}; p and q test what exceeds that common shift."
        return f"{shared}. That common shift was kept, so p and q test against 0."


@dataclass(frozen=True, eq=False)
class Comparison:
    """One group against the reference."""

    words: Contrast
    pairs: Contrast
    balance: pd.DataFrame | None

    @property
    def contrasts(self) -> tuple[Contrast, Contrast]:
        return self.words, self.pairs

    @property
    def title(self) -> str:
        return f"{self.words.group} against {self.words.reference}"


def headline(record: Mapping[str, Any], comparisons: list[Comparison]) -> str:
    """The sentence with which the summary and the page open."""
    settings = record["settings"]
    if not comparisons:
        n_pairs = record["counts"]["pairs"]["used"]
        return f"{n_pairs:,} pairs of words are each in the notes of {settings['min_patients']} or more patients."
    if len(comparisons) > 1:
        n_differ = sum(any(len(each.discoveries) for each in comparison.contrasts) for comparison in comparisons)
        return (
            f"The notes of {n_differ} of the {len(comparisons)} other groups by {settings['by']} differ from those of "
            f"{record['reference']}."
        )
    words, pairs = comparisons[0].contrasts
    return (
        f"{words.group[:1].upper()}{words.group[1:]} and {words.reference} differ in {len(words.discoveries):,} of "
        f"{words.n_tested:,} words and {len(pairs.discoveries):,} of {pairs.n_tested:,} pairs tested."
    )


def leading_words(comparisons: list[Comparison], speller: Speller) -> list[str]:
    """The sentences that follow the headline: what counts as a difference, and of two groups the words that lead."""
    if not comparisons:
        return []
    sentences = [f"That is at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}."]
    if len(comparisons) == 1:
        for name, rows in comparisons[0].words.headlines():
            sentences.append(f"Used more in {name}: {', '.join(speller.names(rows.head(_N_LEADING_WORDS)))}.")
    return sentences


def comparisons_of(record: Mapping[str, Any], tables: Tables) -> list[Comparison]:
    """One for each group but the reference. A run with one group has none."""
    if "contrast" not in tables:
        return []
    reference = record.get("reference", "control")
    return [_comparison(record, tables, group, reference) for group in record["groups"] if group != reference]


def _comparison(record: Mapping[str, Any], tables: Tables, group: str, reference: str) -> Comparison:
    def rows_of(table: pd.DataFrame) -> pd.DataFrame:
        return table[table.group == group] if "group" in table else table

    def contrast(unit: Unit, table: pd.DataFrame) -> Contrast:
        shift = record["common_shift"][unit][group] if "common_shift" in record else _NO_SHIFT
        return Contrast(unit, rows_of(table), group_name(record, group), group_name(record, reference), shift)

    balance = rows_of(tables["balance"]) if "balance" in tables else None
    return Comparison(contrast("words", tables["word_contrast"]), contrast("pairs", tables["contrast"]), balance)
