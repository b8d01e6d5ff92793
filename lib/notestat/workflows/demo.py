"""`notestat demo`."""

from notestat.store.location import Location
from notestat.store.run_folder import RunWriter
from notestat.workflows.commands import command
from notestat.workflows.options import SparkOptions
from notestat.workflows.pmi import PmiResult, pmi
from notestat.workflows.simulate import simulate


@command(SparkOptions)
def demo(settings: SparkOptions) -> PmiResult:
    """Run pmi on a small synthetic cohort: cases against controls, with diabetes as the anchor."""
    # Checked first, so that a finished run keeps the data that it came from.
    if settings.out:
        RunWriter(Location.parse(settings.out), [], overwrite=settings.overwrite, inputs=[])
    base = settings.out or settings.work_dir
    folder = base and f"{base}/private/synthetic"
    cohort = simulate(out=folder, overwrite=True, seed=settings.seed, quiet=settings.quiet)
    return pmi(cohort.notes, cohort=cohort.cohort, anchor="diabetes", **settings.model_dump())
