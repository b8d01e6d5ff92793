"""What a review found, in words, for the summary and the report alike. From shareable files alone."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from notestat.errors import plural
from notestat.report.review.record import Agreement, ReviewRecord
from notestat.report.text import number, with_interval
from notestat.review.ppv import ALL, NOT_AFFIRMED
from notestat.review.sample import AFFIRMED

PAGE = "private/review.html"
SHEET = "private/review.csv"
KEY = "private/review_key.csv"
FULL_PPV = "private/ppv.csv"
FULL_AGREEMENT = "private/agreement.csv"


def share_in_words(row: Any) -> str:
    return with_interval(row, ".1%", "share_yes")


def lost_in_words(row: Any) -> str:
    if pd.isna(row["n_lost"]):
        return "-"
    return f"{row['n_lost']:,.0f} ({row['lost_ci_low']:,.0f} to {row['lost_ci_high']:,.0f})"


@dataclass(frozen=True, eq=False)
class ReviewFindings:
    record: ReviewRecord
    ppv: pd.DataFrame
    min_patients: int

    def rows(self, assertion: str | None = None, *, by_group: bool = False) -> pd.DataFrame:
        rows = self.ppv[(self.ppv.group != ALL) == by_group]
        return rows if assertion is None else rows[rows.assertion == assertion]

    def pooled(self, assertion: str) -> dict[str, Any] | None:
        rows = self.rows(assertion).dropna(subset="share_yes")
        return next(iter(rows[rows.concept == ALL].to_dict("records")), None)

    def results(self) -> list[str]:
        return [self._ppv(), *self._lost(), *self._groups()]

    def remarks(self) -> list[str]:
        return [self._counts(), *self._agreement(), *self._hiding()]

    def methods(self) -> str:
        n_reviewers = self.record["answers"]["n_reviewers"]
        sentences = [
            f"Up to {self.record['size']:,} mentions of each concept were drawn at random, half of them from the "
            f"affirmed. {plural(n_reviewers, 'reviewer', 'reviewers')} judged whether each said the concept of the "
            "patient, from a passage that was shown without its assertion or group.",
            "Concepts were pooled with weights in proportion to their mentions, and intervals are Clopper and "
            "Pearson's, at the effective sample size.",
            *([self._ppv()] if self.pooled(AFFIRMED) else []),
            *self._agreement(),
        ]
        return " ".join(sentences)

    def _ppv(self) -> str:
        row = self.pooled(AFFIRMED)
        if row is None:
            return f"No PPV is shown: the answers on affirmed mentions are about {self._too_few()}."
        sentence = f"The PPV of an affirmed mention was {share_in_words(row)}, from {row['n_answers']:,} answers."
        by_concept = self.rows(AFFIRMED)
        n_mentions = by_concept[by_concept.concept != ALL].n_mentions.sum()
        if row["n_represented"] < n_mentions:
            sentence += f" It is of concepts that have {row['n_represented']:,} of {n_mentions:,} affirmed mentions."
        return sentence

    def _lost(self) -> list[str]:
        row = self.pooled(NOT_AFFIRMED)
        if row is None:
            return []
        return [
            f"Of {row['n_represented']:,} mentions that were not affirmed, about {lost_in_words(row)} were true, and "
            "so were lost. That is not sensitivity: wording that the list lacks is never seen."
        ]

    def _groups(self) -> list[str]:
        rows = self.rows(by_group=True)
        shares = [f"{row['group']} {share_in_words(row)}" for row in rows[rows.concept == ALL].to_dict("records")]
        return [f"PPV by group: {'; '.join(shares)}. A gap between groups biases their ratio."] if shares else []

    def _counts(self) -> str:
        answers = self.record["answers"]
        whose = " Only the reviewed mentions that this run counts are used." if answers["is_part_of_sample"] else ""
        return f"{answers['n_answers']:,} mentions were answered, and {answers['n_blank']:,} left blank.{whose}"

    def _agreement(self) -> list[str]:
        answers = self.record["answers"]
        if answers["n_reviewers"] == 1:
            return []
        rule = (
            f"Reviewers disagreed on {plural(answers['n_disputed'], 'mention', 'mentions')}; the majority decided, "
            "and a tie counted as half a yes."
        )
        return [*map(_agreement_in_words, answers["agreement"]), rule]

    def _hiding(self) -> list[str]:
        hidden = []
        if self.record["answers"]["lacks_small_cells"]:
            hidden.append(f"These numbers leave out the kinds of mention that {self._too_few()} have.")
        if self.min_patients > 1:
            hidden.append(f"A share is hidden where its answers are about {self._too_few()}. {FULL_PPV} hides nothing.")
        return hidden

    def _too_few(self) -> str:
        return f"fewer than {self.min_patients} patients" if self.min_patients > 1 else "no patient"


def _agreement_in_words(pair: Agreement) -> str:
    agreed = (
        f"Reviewers {pair['first']} and {pair['second']} agreed on {number(pair['share_agreed'], '.1%')} of the "
        f"{pair['n_items']:,} mentions that both answered"
    )
    if pair["kappa"] is None:
        return f"{agreed}; they gave one answer throughout, so there is no kappa."
    return f"{agreed}; Cohen's kappa was {with_interval(pair, '.2f', 'kappa')}."
