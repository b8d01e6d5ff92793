"""The demo's story: what was asked, what was found, and where to look. Its summary and its page both tell it."""

import posixpath
from dataclasses import dataclass

from notestat.report.contents import Report
from notestat.report.data.simulate import SyntheticCounts
from notestat.report.pmi.findings import Speller, Tables, comparisons_of, headline, leading_words
from notestat.report.pmi.record import PmiRecord
from notestat.report.prediction.findings import Evaluation
from notestat.report.text import paragraphs, with_interval, wrapped
from notestat.run_record import RunRecord
from notestat.store.run_folder import REPORT

QUESTION = "Can the notes tell which patients have type 2 diabetes?"
REPORTS = {"The question": REPORT, "1. How the notes differ": f"pmi/{REPORT}", "2. The model": f"predict/{REPORT}"}
_CAUTION = "These notes are synthetic, and far easier than real ones. They say nothing about real patients."


@dataclass(frozen=True)
class _Step:
    question: str
    command: str
    findings: list[str]


@dataclass(frozen=True)
class Story:
    answer: str
    data: str
    steps: list[_Step]

    def summary(self, folder: str) -> str:
        opening = [QUESTION, *wrapped([self.answer, self.data, _CAUTION], "  ")]
        steps = [
            [f"{number}. {step.question} (notestat {step.command})", *wrapped(step.findings, "  ")]
            for number, step in enumerate(self.steps, start=1)
        ]
        closing = [
            "docs/tutorial.md does the same step by step. For your own notes, start with: notestat inspect NOTES",
            f"The report: {posixpath.join(folder, REPORT)}",
        ]
        return paragraphs(opening, *steps, closing)

    def report(self, record: RunRecord) -> Report:
        return Report("demo.html", {"record": record, "question": QUESTION, "story": self, "caution": _CAUTION})


def tell_story(counts: SyntheticCounts, pmi_record: PmiRecord, pmi_tables: Tables, evaluation: Evaluation) -> Story:
    comparisons = comparisons_of(pmi_record, pmi_tables)
    differences = [headline(pmi_record, comparisons), *leading_words(comparisons, Speller.of(pmi_record, pmi_tables))]
    return Story(
        answer=_answer(evaluation),
        data=(
            f"The demo wrote {counts['notes']:,} notes of {counts['patients']:,} patients. {counts['cases']:,} of them "
            "are cases, who have type 2 diabetes, and the others are controls. Some cases' notes never name the "
            "disease, and some controls' notes do, as in 'mother had diabetes'."
        ),
        steps=[
            _Step("Do the notes of cases and controls differ?", "pmi", differences),
            _Step("Can a model find the cases?", "predict", _model_findings(evaluation)),
        ],
    )


def _answer(evaluation: Evaluation) -> str:
    sensitivity = evaluation.metric(evaluation.method, "sensitivity")["value"]
    specificity = evaluation.metric(evaluation.method, "specificity")["value"]
    return (
        f"Among patients whom it had not seen, a model flagged {sensitivity:.0%} of those who have it, "
        f"and {1 - specificity:.0%} of those who do not."
    )


def _model_findings(evaluation: Evaluation) -> list[str]:
    def auc(model: str) -> str:
        return with_interval(evaluation.metric(model, "auc"))

    return [
        f"The model has an AUC of {auc(evaluation.method)}, where 0.5 is chance and 1 is perfect. Intervals are 95%.",
        f"A count of the word {evaluation.keyword!r} has {auc('keyword')}. Without the mentions that are negated, "
        f"uncertain, hypothetical or of the family, it has {auc('affirmed_keyword')}.",
        f"A plain regression on all the words (TF-IDF) has {auc('tfidf')}.",
    ]
