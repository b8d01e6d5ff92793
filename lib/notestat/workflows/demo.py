"""`notestat demo`."""

from notestat.store.location import Location
from notestat.store.run_folder import read_record
from notestat.workflows.commands import command
from notestat.workflows.options import SparkOptions
from notestat.workflows.predict import PredictResult
from notestat.workflows.run import run_jobs
from notestat.workflows.study_plan import plan


@command(SparkOptions)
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
    folder = Location.parse(run_jobs(plan(study), settings).steps["predict"])
    return PredictResult._load(folder, read_record(folder))
