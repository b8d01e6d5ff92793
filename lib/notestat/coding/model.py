"""A model of codes as it is saved, a public format: docs/run-folder.md describes it. It holds no count."""

from dataclasses import dataclass
from typing import Literal

from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.model_folder import Arrays
from notestat.store.run_folder import Record, RunWriter
from notestat.text.tokenizer import TokenRules

KIND = "codes"
NETWORKS = ("cnn", "lstm", "caml")

Unit = Literal["note", "encounter", "patient"]  # what a record is


@dataclass(frozen=True)
class Coder:
    method: str  # `linear`, `pretrained` or one of NETWORKS
    settings: Record  # those that the method needs to be applied
    weights: Arrays
    threshold: float  # on the log odds


@dataclass(frozen=True)
class CodeModel:
    coder: Coder
    unit: Unit
    rules: TokenRules
    words: list[str]
    codes: list[str]
    coverage: float  # the share of training tokens that are in `words`


def save_model(model: CodeModel, writer: RunWriter) -> None:
    coder = {name: getattr(model.coder, name) for name in ("method", "settings", "threshold")}
    rest = {name: getattr(model, name) for name in ("unit", "coverage", "codes", "words")}
    model_folder.write_model(writer, KIND, coder | {"tokenizer": model.rules.as_saved()} | rest, model.coder.weights)


def load_model(folder: Location) -> CodeModel:
    with model_folder.reading_model(folder, KIND) as said:
        coder = Coder(said["method"], said["settings"], model_folder.read_weights(folder), said["threshold"])
        rules = TokenRules.from_saved(said["tokenizer"])
        return CodeModel(coder, said["unit"], rules, said["words"], said["codes"], said["coverage"])
