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
    "tfidf": "TF-IDF of the whole record",
    "note_count": "how many notes there are",
    "combined": "the scores, the baselines and any covariates",
}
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

    @classmethod
    def of_predict(cls, record: PredictRecord, tables: MetricTables) -> Self:
        settings = record["settings"]
        return cls(
            tables,
            split="test",
            sizes=record["split"]["test"],
            method=settings["method"],
            keyword=settings["anchor"][0],
            period=record["period"],
            prevalence=settings["prevalence"],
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

    def metric(self, model: str, metric: str, split: str | None = None) -> Metric:
        return self.tables.metric(model, metric, split=split or self.split)

    def auc_difference(self, model: str, reference: str) -> Difference | None:
        """The model's AUC minus the reference's, or None if they are the same model."""
        return self.tables.difference(model, reference)

    def headline(self) -> str:
        verb = _PLURAL_VERBS[self._verdict("anchor", "keyword")]
        return f"The paper's anchor scores {verb} a plain count of the keyword {self.keyword!r}."

    def findings(self) -> list[str]:
        """The sentences that follow the headline."""
        return [
            self._anchor_scores_finding(),
            self._four_scores_finding(),
            self._saved_model_finding(),
            what_is_predicted(self.period),
        ]

    def _anchor_scores_finding(self) -> str:
        n_patients = self.sizes["case"] + self.sizes["control"]
        patients = "test patients" if self.split == "test" else "patients"
        return (
            f"In {n_patients:,} {patients} ({self.sizes['case']:,} cases) their AUC is {self._auc_text('anchor')}, "
            f"and the keyword's is {self._auc_text('keyword')}: "
            f"a difference of {self._difference_text('anchor', 'keyword')}. Intervals are 95%."
        )

    def _four_scores_finding(self) -> str:
        verb = _PLURAL_VERBS[self._verdict("four_scores", "keyword")]
        return f"The paper's four scores together, with an AUC of {self._auc_text('four_scores')}, {verb} the keyword."

    def _saved_model_finding(self) -> str:
        finding = f"The saved model, {self.method}, has an AUC of {self._auc_text(self.method)}."
        best = max(BASELINES, key=lambda baseline: self.metric(baseline, "auc")["value"])
        if self.method == best:
            return finding
        verb = _SINGULAR_VERBS[self._verdict(self.method, best)]
        difference = self._difference_text(self.method, best)
        return f"{finding} It {verb} the best baseline, {best}: a difference of {difference}."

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
