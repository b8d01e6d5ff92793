"""The settings that `code` and `match` share, and the vectors that their networks start from."""

from pydantic import Field

from notestat.errors import InputError
from notestat.neural.extras import Device
from notestat.pipeline.vectors import VectorSet
from notestat.runs.options import EncoderName, FolderGiven, ModelGiven, PathText
from notestat.runs.settings import Options, flag
from notestat.store.location import Location
from notestat.store.run_folder import Record

_LEAST_COVERAGE, _LOW_COVERAGE = 0.1, 0.7


class NetworkOptions(Options):
    model: ModelGiven | None = Field(None, description="Apply the model in this run folder, and train none.")
    vectors: FolderGiven | None = Field(None, description="Word vectors: a file, or an embed or reembed run.")
    pretrained: EncoderName | None = Field(None, description="A transformer encoder: a Hugging Face name or a folder.")
    epochs: int = Field(20, ge=1, description="For a network: the most passes over the training data.")
    patience: int = Field(3, ge=1, description="Stop after this many epochs that do no better in validation.")
    batch_size: int = Field(32, ge=1, description="Training texts a step.")
    learning_rate: float = Field(1e-3, gt=0, lt=10, description="AdamW's learning rate.")
    device: Device = Field("cpu", description="Where torch runs.")

    def check_only_applies(self, *for_training: str) -> None:
        for name in ("vectors", *for_training) if self.model else ():
            if getattr(self, name) is not None:
                raise InputError(
                    f"{flag(name)} is for training, and --model applies a saved model as it is. Leave out one of them."
                )

    def schedule(self) -> Record:
        return self.model_dump(include={"epochs", "patience", "batch_size", "learning_rate", "seed", "device"})


def paths(*given: PathText | None) -> list[Location]:
    return [Location.parse(path) for path in given if path]


def about_vectors(path: str, found: VectorSet, coverage: float) -> tuple[Record, list[str]]:
    """For run.json, and any warnings. `coverage` is the share of the training text's tokens that have a vector."""
    said = f"{coverage:.0%} of the words in the training text have a vector in {Location.parse(path)}."
    if coverage < _LEAST_COVERAGE:
        raise InputError(
            f"{said} So few would make no difference. The vectors may be of another language, or of stems. "
            "Use others, or train some on this text with notestat embed."
        )
    about = {
        "name": Location.parse(path).path.rpartition("/")[2],
        "digest": found.vectors.digest(),
        "coverage": coverage,
    }
    about |= {key: found.about[key] for key in ("recipe", "source")}
    return about, [*found.warnings, *[f"Only {said}"] * (coverage < _LOW_COVERAGE)]
