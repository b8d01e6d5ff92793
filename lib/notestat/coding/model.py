"""A model of codes as it is saved, a public format: docs/run-folder.md describes it. It holds no count."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, SkipValidation

from notestat.note_selection import NoteSelection
from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.model_folder import Arrays
from notestat.store.run_folder import RunWriter
from notestat.text.tokenizer import TokenRules

KIND = "codes"
NETWORKS = ("cnn", "lstm", "caml")

Unit = Literal["note", "encounter", "patient"]  # what a record is


def _as_rules(given: TokenRules | dict[str, Any]) -> TokenRules:
    return given if isinstance(given, TokenRules) else TokenRules.from_saved(given)


class Coder(BaseModel, frozen=True, arbitrary_types_allowed=True):
    """What gives a record's words their codes."""

    method: str  # `linear`, `pretrained` or one of NETWORKS
    settings: dict[str, Any]  # those that the method needs to be applied
    threshold: float  # on the log odds
    weights: SkipValidation[Arrays] = Field(exclude=True)  # they have a file of their own

    @property
    def network(self) -> str | None:
        return self.method if self.method in NETWORKS else None

    @property
    def reads_raw_text(self) -> bool:
        return self.method == "pretrained"

    @property
    def max_tokens(self) -> int | None:
        """How many words of a record it reads, or None for all."""
        return self.settings.get("max_tokens")


class CodeModel(Coder, frozen=True):
    """A coder, with all that decides which text it sees. The fields are the keys of model.json."""

    tokenizer: Annotated[TokenRules, PlainValidator(_as_rules), PlainSerializer(TokenRules.as_saved)]
    unit: Unit
    selection: NoteSelection | None = None  # format 1 has none
    coverage: float  # the share of training tokens that are in `words`
    codes: list[str]
    words: list[str]


def save_model(model: CodeModel, writer: RunWriter) -> None:
    model_folder.write_model(writer, KIND, model.model_dump(mode="json"), model.weights)


def load_model(given: Location) -> CodeModel:
    """The model in `given`, a run folder or its `model` folder."""
    folder = model_folder.find_model(given, KIND)
    with model_folder.reading_model(folder, KIND) as description:
        return CodeModel.model_validate(description | {"weights": model_folder.read_weights(folder)})
