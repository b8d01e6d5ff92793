"""`notestat demo`."""

from notestat.commands.predict.command import PredictResult
from notestat.commands.run.command import run_study
from notestat.commands.run.study_plan import plan
from notestat.runs.command import Topic, command
from notestat.runs.settings import SparkOptions
from notestat.store.location import Location
from notestat.store.run_folder import read_record


@command(SparkOptions, Topic.START, is_step=False, default_out="runs/demo")
def demo(settings: SparkOptions) -> PredictResult:
    """Simulate a cohort with and without diabetes, run pmi and predict on it, and write their reports."""
    study = {
        "defaults": {"notes": "@synthetic", "cohort": "@synthetic", "anchor": "diabetes", "seed": settings.seed},
        "steps": {
            "synthetic": {"command": "simulate"},
            "pmi": {"command": "pmi"},
            "predict": {"command": "predict", "covariates": ["sex", "age", "bmi"]},
        },
    }
    result = run_study(plan(study), settings)
    folder = Location.parse(result.steps["predict"])
    return PredictResult._load(folder, read_record(folder))
