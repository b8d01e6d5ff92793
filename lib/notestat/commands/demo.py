"""`notestat demo`."""

from dataclasses import dataclass
from typing import ClassVar

from notestat.commands.pmi import PmiResult
from notestat.commands.predict.command import PredictResult
from notestat.commands.run.command import StudyResult, run_study
from notestat.commands.run.study_plan import plan
from notestat.report.contents import Report
from notestat.report.demo import REPORTS, Story, tell_story
from notestat.report.evaluation import MetricTables
from notestat.report.prediction.findings import Evaluation
from notestat.runs.command import Topic, command
from notestat.runs.settings import SparkOptions
from notestat.store.location import Location
from notestat.store.run_folder import read_record


@dataclass(frozen=True, repr=False, eq=False)
class DemoResult(PredictResult):
    """The result of the demo's `predict`, with a summary of the whole demo."""

    _summary: str = ""

    def summary(self) -> str:
        return self._summary


class _DemoStudy(StudyResult):
    _linked_reports: ClassVar = REPORTS

    def _report(self) -> Report:
        return _story_in(Location.parse(self.folder)).report(self.record)


@command(SparkOptions, Topic.START, is_step=False, default_out="runs/demo")
def demo(settings: SparkOptions) -> DemoResult:
    """Answer one question on synthetic notes: can they tell which patients have diabetes?"""
    study = {
        "defaults": {"notes": "@synthetic", "cohort": "@synthetic", "anchor": "diabetes", "seed": settings.seed},
        "steps": {
            "synthetic": {"command": "simulate"},
            "pmi": {"command": "pmi"},
            "predict": {"command": "predict", "covariates": ["sex", "age", "bmi"]},
        },
    }
    folder = Location.parse(run_study(plan(study), settings, _DemoStudy).folder)
    summary = _story_in(folder).summary(str(folder))
    return DemoResult._load(folder / "predict", read_record(folder / "predict"), _summary=summary)


def _story_in(folder: Location) -> Story:
    pmi = PmiResult._load(folder / "pmi", read_record(folder / "pmi"))
    predict = PredictResult._load(folder / "predict", read_record(folder / "predict"))
    evaluation = Evaluation.of_predict(predict.record, MetricTables(predict.metrics, predict.comparisons), None)
    return tell_story(read_record(folder / "synthetic")["synthetic"], pmi.record, pmi._tables(), evaluation)
