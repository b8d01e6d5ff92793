"""What a model's run found, in plain words, for the summary and the report alike."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from notestat.report.evaluation import Difference, Metric, MetricTables, Verdict
from notestat.report.prediction.records import GroupSizes, PeriodRecord, PredictRecord, ScoreRecord
from notestat.report.text import with_interval
from notestat.schema import BASELINES

MODEL_NAMES = {
    "anchor_case": "anchor score, weights from cases",
    "anchor_control": "anchor score, weights from controls",
    "all_case": "all-pairs score, weights from cases",
    "all_control": "all-pairs score, weights from controls",
    "anchor": "both anchor scores",
    "all_pairs": "both all-pairs scores",
    "four_scores": "all four scores",
    "covariates": "the covariates",
    "covariates_anchor": "the covariates and both anchor scores",
    "keyword": "how often the anchor is written",
    "affirmed_keyword": "how often it is affirmed of the patient",
    "tfidf": "TF-IDF of the whole record",
    "note_count": "how many notes there are",
    "combined": "the scores, the baselines and any covariates",
}
_N_WORDS_NAMED = 8
_SINGULAR_VERBS = {Verdict.BETTER: "beats", Verdict.WORSE: "loses to", Verdict.UNCLEAR: "cannot be told apart from"}
_PLURAL_VERBS = {Verdict.BETTER: "beat", Verdict.WORSE: "lose to", Verdict.UNCLEAR: "cannot be told apart from"}


@dataclass(frozen=True)
class Evaluation:
    """The metrics of a `predict`, or of a `score` with labels."""

    tables: MetricTables
    split: str  # the patients whom the findings are about: `test`, or `all` in a validation
    sizes: GroupSizes
    method: str  # the model that gives the probabilities
    keyword: str
    period: PeriodRecord | None
    prevalence: float | None
    n_folds: int | None = None  # with cross-validation
    top_words: pd.DataFrame | None = None

    @classmethod
    def of_predict(cls, record: PredictRecord, tables: MetricTables, top_words: pd.DataFrame | None) -> Self:
        settings = record["settings"]
        return cls(
            tables,
            split="test",
            sizes=record["split"]["test"],
            method=settings["method"],
            keyword=settings["anchor"][0],
            period=record["period"],
            prevalence=settings["prevalence"],
            n_folds=settings["folds"] if record["split_from"] == "cross_validation" else None,
            top_words=top_words,
        )

    @classmethod
    def of_score(cls, record: ScoreRecord, tables: MetricTables) -> Self:
        assert record["split"], "only a score with labels has metrics"
        return cls(
            tables,
            split="all",
            sizes=record["split"]["all"],
            method=record["model"]["method"],
            keyword=record["model"]["anchor"][0],
            period=record["period"],
            prevalence=record["settings"]["prevalence"],
        )

    @property
    def models(self) -> list[str]:
        return self.tables.names

    @property
    def baselines(self) -> list[str]:
        """An older model lacks one."""
        return [name for name in BASELINES if name in self.models]

    def metric(self, model: str, metric: str, split: str | None = None) -> Metric:
        return self.tables.metric(model, metric, split=split or self.split)

    def auc_difference(self, model: str, reference: str) -> Difference | None:
        """The model's AUC minus the reference's, or None if they are the same model."""
        return self.tables.difference(model, reference)

    def headline(self) -> str:
        """About the model that the user will use."""
        auc = "a cross-validated AUC" if self.n_folds else "an AUC"
        return f"The model {self.method} has {auc} of {self._auc_text(self.method)}."

    def findings(self) -> list[str]:
        """The sentences that follow the headline."""
        return [
            f"{self._patients_finding()} {self._flags_finding()}",
            *self._baseline_findings(),
            *self._word_findings(),
            self._paper_finding(),
            what_is_predicted(self.period),
        ]

    def words(self, *, raising: bool) -> pd.DataFrame:
        """The top words that raise the log odds, or those that lower them, the strongest first."""
        if self.top_words is None:
            return pd.DataFrame(columns=["spelling", "contribution"])
        rows = self.top_words[(self.top_words.contribution > 0) == raising]
        return rows.sort_values("contribution", ascending=not raising, kind="stable")

    def _patients_finding(self) -> str:
        n_patients = self.sizes["case"] + self.sizes["control"]
        cases = f"({self.sizes['case']:,} cases)"
        if self.n_folds:
            return (
                f"That is in {n_patients:,} patients {cases}, each scored by a model that was learnt without their "
                f"fold, one of {self.n_folds}. The saved model is fitted to them all."
            )
        return f"That is in {n_patients:,} {'test patients' if self.split == 'test' else 'patients'} {cases}."

    def _flags_finding(self) -> str:
        sensitivity = self.metric(self.method, "sensitivity")["value"]
        specificity = self.metric(self.method, "specificity")["value"]
        return (
            f"At its threshold it flags {sensitivity:.1%} of the cases and {1 - specificity:.1%} of the controls. "
            "Intervals are 95%."
        )

    def _baseline_findings(self) -> list[str]:
        best = max(self.baselines, key=lambda baseline: self.metric(baseline, "auc")["value"])
        if self.method == best:
            return []
        verb = _SINGULAR_VERBS[self._verdict(self.method, best)]
        difference = self._difference_text(self.method, best)
        return [
            f"It {verb} the best baseline, {best}, whose AUC is {self._auc_text(best)}: a difference of {difference}."
        ]

    def _word_findings(self) -> list[str]:
        findings = []
        for raising, direction in ((True, "for"), (False, "against")):
            spellings = self.words(raising=raising).spelling.head(_N_WORDS_NAMED)
            if len(spellings):
                findings.append(f"The words that weigh most {direction} a case: {', '.join(spellings)}.")
        return findings

    def _paper_finding(self) -> str:
        anchor_verb = _PLURAL_VERBS[self._verdict("anchor", "keyword")]
        four_verb = _PLURAL_VERBS[self._verdict("four_scores", "keyword")]
        return (
            f"The paper's anchor scores {anchor_verb} a plain count of the keyword {self.keyword!r}: their AUC is "
            f"{self._auc_text('anchor')}, and the keyword's is {self._auc_text('keyword')}. Its four scores together, "
            f"with {self._auc_text('four_scores')}, {four_verb} the keyword."
        )

    def _auc_text(self, model: str) -> str:
        return with_interval(self.metric(model, "auc"))

    def _difference_text(self, model: str, reference: str) -> str:
        return with_interval(self._difference(model, reference), "+.3f", "difference")

    def _verdict(self, model: str, reference: str) -> Verdict:
        row = self._difference(model, reference)
        if pd.isna(row["ci_low"]):  # DeLong's variance is zero, as between a perfect score and a constant one
            return Verdict.of(row["difference"], row["difference"])
        return row["verdict"]

    def _difference(self, model: str, reference: str) -> Difference:
        row = self.auc_difference(model, reference)
        assert row, "every two models are compared"
        return row


def what_is_predicted(period: PeriodRecord | None) -> str:
    """Whether the model forecasts a diagnosis, or finds one that is already in the notes."""
    if not period:
        return (
            "No index dates were used, so all notes count, even those written after the diagnosis. The model finds "
            "existing diagnoses and does not forecast them."
        )
    gap = f"more than {period['gap_days']:,} days " if period["gap_days"] else ""
    lookback = f", and at most {period['lookback_days']:,} days before it" if period["lookback_days"] else ""
    return f"Only notes written {gap}before each patient's index date count{lookback}, so the model forecasts."
