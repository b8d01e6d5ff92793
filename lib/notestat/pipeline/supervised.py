"""What `code` and `match` share: each trains a model beside a baseline, and evaluates both on a test set."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd
from pydantic import Field

from notestat.errors import InputError, plural
from notestat.inputs.table import Table
from notestat.metrics import resampled
from notestat.neural.extras import Device
from notestat.pipeline.scores import dataset_name
from notestat.pipeline.vectors import VectorSet
from notestat.report.supervised.findings import HEADLINE_METRIC, TaskEvaluation, vectors_name
from notestat.report.supervised.records import StartingVectors, Trained
from notestat.runs.options import EncoderName, FolderGiven, ModelGiven
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run
from notestat.runs.settings import Options, flag
from notestat.schema import METRIC_COLUMNS, Floats
from notestat.store.location import Location

if TYPE_CHECKING:
    from notestat.neural.encoder import Encoder

RESAMPLES = "resamples.parquet"
PREDICTIONS = "private/predictions.parquet"
SCHEDULE_OPTIONS = ("epochs", "patience", "batch_size", "learning_rate")

_MIN_COVERAGE = 0.1
_LOW_COVERAGE = 0.7


class SupervisedOptions(Options):
    model: ModelGiven | None = Field(None, description="Apply the model in this run folder, and train none.")
    vectors: FolderGiven | None = Field(None, description="Word vectors: a file, or an embed or reembed run.")
    pretrained: EncoderName | None = Field(None, description="A transformer encoder: a Hugging Face name or a folder.")
    epochs: int = Field(20, ge=1, description="For a network: the most passes over the training data.")
    patience: int = Field(3, ge=1, description="Stop after this many epochs that do no better in validation.")
    batch_size: int = Field(32, ge=1, description="Training texts a step.")
    learning_rate: float = Field(1e-3, gt=0, lt=10, description="AdamW's learning rate.")
    device: Device = Field("cpu", description="Where torch runs.")

    def refuse_beside_model(self, *training_options: str) -> None:
        """Refuse --model together with an option that only makes sense as a request to train."""
        given = self.changed("vectors", *training_options)
        if self.model and given:
            raise InputError(
                f"{flag(given[0])} is for training, and --model applies a saved model as it is. Leave out one of them."
            )

    def schedule(self) -> dict[str, Any]:
        """The fields of a `Schedule`, whose module imports torch."""
        return self.model_dump(include={*SCHEDULE_OPTIONS, "seed", "device"})


@dataclass(frozen=True, repr=False, eq=False)
class TaskResult(Result):
    metrics: Annotated[pd.DataFrame | None, Stored("metrics.csv")] = None
    comparisons: Annotated[pd.DataFrame | None, Stored("comparisons.csv")] = None
    resamples: Annotated[pd.DataFrame | None, Stored(RESAMPLES)] = None

    def _evaluation(self) -> TaskEvaluation:
        return TaskEvaluation(self.record, self.metrics, self.comparisons)


def open_encoder(run: Run, settings: SupervisedOptions, saved_name: str | None = None) -> "Encoder | None":
    """The encoder that --pretrained or else a saved model names, if any. A saved model's name is never fetched."""
    name = settings.pretrained or saved_name
    if not name:
        return None
    with run.progress.step("Loading the encoder"):
        from notestat.neural.encoder import Encoder

        return Encoder(name, settings.device, may_fetch=bool(settings.pretrained))


def describe_vectors(run: Run, path: str, vector_set: VectorSet, coverage: float) -> StartingVectors:
    """run.json's `vectors`. A low `coverage`, the share of training tokens with a vector, is warned of or refused."""
    location = Location.parse(path)
    fact = f"{coverage:.0%} of the words in the training text have a vector in {location}."
    if coverage < _MIN_COVERAGE:
        raise InputError(
            f"{fact} So few would make no difference. The vectors may be of another language, or of stems. "
            "Use others, or train some on this text with notestat embed."
        )
    run.warn(*vector_set.warnings)
    if vector_set.n_repeated:
        run.warn(f"Left out of {location}: {plural(vector_set.n_repeated, 'row', 'rows')} repeating a word.")
    if coverage < _LOW_COVERAGE:
        run.warn(f"Only {fact}")
    return StartingVectors(
        name=location.path.rpartition("/")[2],
        digest=vector_set.vectors.digest(),
        coverage=coverage,
        recipe=vector_set.about["recipe"],
        source=vector_set.about["source"],
    )


def warn_of_split_column(run: Run, table: Table, role: str, instead: str) -> None:
    """Say that a user's own split was not followed, and what was done `instead`."""
    if table.has_column("split"):
        run.warn(f"The column 'split' of the {role} was not used. {instead}")


def warn_of_training_options(run: Run, used: set[str]) -> None:
    """Beside --model, name each option that the user changed and that is not among the `used` ones."""
    others = [option for option in run.settings.offered() if option not in used]
    run.warn_unused(*others, because="--model applies a saved model as it is")


def evaluation_tables(record: Trained, by_model: dict[str, dict[str, Floats]], test: Table) -> dict[str, pd.DataFrame]:
    """The tables of a `TaskResult`. `by_model` has each model's test metrics, as `resampled.as_rows` takes them."""
    n_test = record["task"]["split"]["test"]["records"]
    parts = [resampled.as_rows(model, values, n_test) for model, values in by_model.items()]
    resamples = pd.concat(parts, ignore_index=True)
    in_test = resampled.with_intervals(resamples).assign(split="test")
    metrics = pd.concat([in_test, _validation_metrics(record)], ignore_index=True)
    metrics = metrics.assign(
        vectors=[vectors_name(record, model) for model in metrics.model],
        variant="",
        seed=record["seed"],
        dataset=dataset_name(test),
    )
    return {"metrics": metrics[METRIC_COLUMNS], "comparisons": resampled.differences(resamples), "resamples": resamples}


def _validation_metrics(record: Trained) -> pd.DataFrame:
    task = record["task"]
    rows = pd.DataFrame(task["validation"].items(), columns=["model", "value"]).astype({"value": float})
    n_validation = task["split"]["validation"]["records"]
    return rows.assign(split="validation", metric=HEADLINE_METRIC[record["command"]], n=n_validation)
