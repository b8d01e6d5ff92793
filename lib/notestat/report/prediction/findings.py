"""What a model's run found, in plain words, for the summary and the report alike."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from notestat.report.text import with_interval
from notestat.schema import BASELINES
from notestat.store.run_folder import Record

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


@dataclass(frozen=True)
class Evaluation:
    """The metrics of a `predict`, or of a `score` with labels."""

    record: Record
    metrics: pd.DataFrame
    comparisons: pd.DataFrame

    @property
    def split(self) -> str:
        return "test" if "test" in self.record["split"] else "all"

    @property
    def models(self) -> list[str]:
        return list(self.metrics.model.unique())

    @property
    def method(self) -> str:
        return self._model["method"]

    @property
    def _model(self) -> Record:
        return self.record["model" if "model" in self.record else "settings"]

    def metric(self, model: str, metric: str, split: str | None = None) -> Any:
        rows = self.metrics
        return rows[(rows.model == model) & (rows.metric == metric) & (rows.split == (split or self.split))].iloc[0]

    def compared(self, model: str, reference: str) -> Any:
        rows = self.comparisons[(self.comparisons.model == model) & (self.comparisons.reference == reference)]
        return None if rows.empty else rows.iloc[0]

    def headline(self) -> str:
        term = self._model["anchor"][0]
        return f"The paper's anchor scores {self._against_keyword('anchor')} a plain count of the keyword {term!r}."

    def findings(self) -> list[str]:
        sizes, method = self.record["split"][self.split], self.method
        who = (
            f"{sizes['case'] + sizes['control']:,} {'test ' * (self.split == 'test')}patients ({sizes['case']:,} cases)"
        )
        said = [
            f"In {who} their AUC is {self._auc('anchor')}, and the keyword's is {self._auc('keyword')}: "
            f"a difference of {self._difference('anchor', 'keyword')}. Intervals are 95%.",
            f"The paper's four scores together, with an AUC of {self._auc('four_scores')}, "
            f"{self._against_keyword('four_scores')} the keyword.",
        ]
        best = max(BASELINES, key=lambda name: self.metric(name, "auc").value)
        own = f"The saved model, {method}, has an AUC of {self._auc(method)}."
        if method != best:
            verb = self._verdict(method, best, "beats", "loses to", "cannot be told apart from")
            own += f" It {verb} the best baseline, {best}: a difference of {self._difference(method, best)}."
        return [*said, own, what_is_predicted(self.record)]

    def _against_keyword(self, scores: str) -> str:
        return self._verdict(scores, "keyword", "beat", "lose to", "cannot be told apart from")

    def _auc(self, model: str) -> str:
        return with_interval(self.metric(model, "auc"))

    def _difference(self, model: str, reference: str) -> str:
        return with_interval(self.compared(model, reference), "+.3f", "difference")

    def _verdict(self, model: str, reference: str, better: str, worse: str, unclear: str) -> str:
        row = self.compared(model, reference)
        low, high = (row.difference, row.difference) if pd.isna(row.ci_low) else (row.ci_low, row.ci_high)
        return better if low > 0 else worse if high < 0 else unclear


def what_is_predicted(record: Record) -> str:
    if not (period := record["period"]):
        return (
            "No index dates were used, so all notes count, even those written after the diagnosis. The model finds "
            "existing diagnoses and does not forecast them."
        )
    gap = f"more than {period['gap_days']:,} days " if period["gap_days"] else ""
    lookback = f", and at most {period['lookback_days']:,} days before it" if period["lookback_days"] else ""
    return f"Only notes written {gap}before each patient's index date count{lookback}, so the model forecasts."
