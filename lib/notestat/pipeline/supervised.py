"""What `code` and `match` share: each trains a model beside a baseline, and judges both on a test set."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from notestat.metrics import resampled
from notestat.pipeline.networks import NetworkOptions
from notestat.report.supervised.findings import HEADLINE_METRIC, uses_vectors
from notestat.runs.result import Result
from notestat.runs.run import Run
from notestat.schema import METRIC_COLUMNS, Floats
from notestat.store.location import Location
from notestat.store.run_folder import Record, read_table

if TYPE_CHECKING:
    from notestat.neural.encoder import Encoder

# By the attribute of the result that holds them.
TASK_FILES = {"metrics": "metrics.csv", "comparisons": "comparisons.csv", "resamples": "resamples.parquet"}
PREDICTIONS = "private/predictions.parquet"


@dataclass(frozen=True, repr=False, eq=False)
class TaskResult(Result):
    metrics: pd.DataFrame | None = None
    comparisons: pd.DataFrame | None = None
    resamples: pd.DataFrame | None = None

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """Read on first use, since it can be large. None for a folder that was passed on without `private/`."""
        return read_table(Location.parse(self.folder), self.record, PREDICTIONS)


def open_encoder(run: Run, settings: NetworkOptions, saved_name: str | None = None) -> "Encoder | None":
    """A name that comes from a saved model, and not from the user, is never fetched."""
    if not (name := settings.pretrained or saved_name):
        return None
    with run.progress.step("Loading the encoder"):
        from notestat.neural.encoder import Encoder

        return Encoder(name, settings.device, may_fetch=bool(settings.pretrained))


def judged_tables(record: Record, found: dict[str, dict[str, Floats]], n: int, dataset: str) -> dict[str, pd.DataFrame]:
    """`found` has each model's test metrics, as `resampled.as_rows` takes them."""
    task, metric = record["task"], HEADLINE_METRIC[record["command"]]
    draws = pd.concat([resampled.as_rows(model, own, n) for model, own in found.items()], ignore_index=True)
    validation = [
        {"model": model, "split": "validation", "metric": metric, "value": value}
        | {"n": task["split"]["validation"]["records"]}
        for model, value in task["validation"].items()
    ]
    metrics = pd.concat(
        [resampled.with_intervals(draws).assign(split="test"), pd.DataFrame(validation)], ignore_index=True
    )
    names = {model: record["vectors"]["name"] if uses_vectors(record, model) else "" for model in found}
    metrics = metrics.assign(vectors=metrics.model.map(names), variant="", seed=record["seed"], dataset=dataset)
    return {"metrics": metrics[METRIC_COLUMNS], "comparisons": resampled.differences(draws), "resamples": draws}
