"""A model of codes as it is saved, a public format: docs/reference/run-folder.md describes it. It holds no count."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import pandas as pd
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, SkipValidation

from notestat.coding.denials import Denials, DeniedWords
from notestat.coding.evidence import Evidence
from notestat.coding.likeness import Lengths
from notestat.coding.words import Vocabularies
from notestat.diagnoses.codes import CATEGORY_LENGTH, EITHER_ICD, systems_by_form
from notestat.note_selection import NoteSelection
from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.model_folder import Arrays
from notestat.store.run_folder import RunWriter
from notestat.text.tokenizer import TokenRules

KIND = "codes"
NETWORKS = ("cnn", "lstm", "caml")
_NAMES = "descriptions.parquet"
FILES = tuple(f"{model_folder.FOLDER}/{name}" for name in ("model.json", "weights.npz", _NAMES))

Unit = Literal["note", "encounter", "patient"]  # what a record is

_EVIDENCE = "evidence."  # before the names of its arrays among the weights


def _as_rules(given: TokenRules | dict[str, Any]) -> TokenRules:
    return given if isinstance(given, TokenRules) else TokenRules.from_saved(given)


class Coder(BaseModel, frozen=True, arbitrary_types_allowed=True):
    """What gives a record's words their codes."""

    method: str  # `linear`, `pretrained`, `ensemble` or one of NETWORKS
    settings: dict[str, Any]  # those that the method needs to be applied
    threshold: float = 0  # on the log odds
    weights: SkipValidation[Arrays] = Field(exclude=True)  # they have a file of their own
    evidence: SkipValidation[Evidence | None] = Field(default=None, exclude=True)  # among the weights

    @classmethod
    def ensemble_of(cls, linear: Self, network: Self, shares: dict[str, float]) -> Self:
        settings = {"network": network.method, "shape": network.settings, "shares": shares}
        return cls(method="ensemble", settings=settings, weights=linear.weights | network.weights)

    def members(self) -> tuple["Coder", "Coder"]:
        """An ensemble's linear model and its network."""
        linear = Coder(method="linear", settings={}, weights=self.weights)
        return linear, Coder(method=self.settings["network"], settings=self.settings["shape"], weights=self.weights)

    @property
    def name(self) -> str:
        """In the tables of results."""
        return f"{self.method}+descriptions" if self.evidence else self.method

    @property
    def network(self) -> str | None:
        return self.method if self.method in NETWORKS else self.settings.get("network")

    @property
    def reads_raw_text(self) -> bool:
        return self.method == "pretrained"

    @property
    def max_tokens(self) -> int | None:
        """How many words of a record its network or encoder reads, or None if it has neither."""
        return self.settings.get("shape", self.settings).get("max_tokens")


class LabelRules(BaseModel, frozen=True):
    """How the cells of codes became labels, so that other data can be evaluated alike."""

    whole_codes: bool
    icd_version: Literal[9, 10] | None = None
    is_closed: bool = False  # by --top-codes: other labels count in no metric
    versions: dict[str, str] = {}  # of the codes whose form is of both ICD-9 and ICD-10

    @classmethod
    def inferred(cls, codes: list[str]) -> Self:
        """For a model that did not save them. Its codes are whole if any is longer than a category."""
        icd_codes = [code.rpartition(":")[2] for code in codes if not code.startswith("omop:")]
        icd_codes = [code for code in icd_codes if systems_by_form(code) & EITHER_ICD]
        longest = [CATEGORY_LENGTH + (systems_by_form(code) >= EITHER_ICD and code[0] == "E") for code in icd_codes]
        return cls(whole_codes=any(len(code) > n for code, n in zip(icd_codes, longest, strict=True)))


class CodeModel(Coder, frozen=True):
    """A coder, with all that decides which text it sees. The fields are the keys of model.json."""

    tokenizer: Annotated[TokenRules, PlainValidator(_as_rules), PlainSerializer(TokenRules.as_saved)]
    unit: Unit
    selection: NoteSelection | None = None  # format 1 has none, nor any of the others that have a default
    denied_words: DeniedWords | None = None  # None where only `tokenizer` says whether assertions are read
    exempt_codes: list[str] = []  # from that rule
    coverage: float  # the share of training tokens that are in `words`
    lengths: Lengths | None = None
    label_rules: LabelRules | None = None
    band_edges: list[int] | None = None
    bands: list[str] | None = None  # how frequent each code was in training
    codes: list[str]  # those that were learnt
    words: list[str]
    has_descriptions: bool = False
    # By code: those that were learnt, and then any that `evidence` can give. They have a file of their own.
    names: SkipValidation[pd.Series | None] = Field(default=None, exclude=True)

    @cached_property
    def all_codes(self) -> pd.Index:
        """The codes that it can give, by their numbers."""
        return self.names.index if self.evidence and self.names is not None else pd.Index(self.codes)

    @property
    def rules_of_labels(self) -> LabelRules:
        return self.label_rules or LabelRules.inferred(self.codes)

    @cached_property
    def denials(self) -> Denials:
        return Denials(self.denied_words or "keep", pd.Index(self.codes).isin(self.exempt_codes))

    @property
    def reading_rules(self) -> TokenRules:
        """The rules by which the records that it codes are tokenized."""
        return with_assertions(self.tokenizer) if self.denied_words else self.tokenizer

    @property
    def vocabularies(self) -> Vocabularies:
        return vocabularies_of(self.tokenizer, self.words, self.evidence.stems if self.evidence else [])


def with_assertions(rules: TokenRules) -> TokenRules:
    """Rules that give the same words, but tell which are affirmed and where sentences end."""
    return replace(
        rules, within_sentences=True, assertions="mark" if rules.assertions == "ignore" else rules.assertions
    )


def vocabularies_of(rules: TokenRules, words: list[str], stems: list[str]) -> Vocabularies:
    return Vocabularies(words, stems, rules.language, has_marked_words=rules.assertions == "mark")


def save_model(model: CodeModel, writer: RunWriter) -> None:
    weights = dict(model.weights)
    if model.evidence:
        weights |= {_EVIDENCE + name: values for name, values in model.evidence.as_arrays().items()}
    model_folder.write_model(writer, KIND, model.model_dump(mode="json"), weights)
    if model.names is not None:
        names = model.names.rename("description").rename_axis("code").reset_index()
        writer.write_table(f"{model_folder.FOLDER}/{_NAMES}", names)


def load_model(given: Location) -> CodeModel:
    """The model in `given`, a run folder or its `model` folder."""
    folder = model_folder.find_model(given, KIND)
    with model_folder.reading_model(folder, KIND) as description:
        weights = model_folder.read_weights(folder)
        parts: dict[str, object] = {"weights": weights}
        of_evidence = {name.removeprefix(_EVIDENCE): weights.pop(name) for name in list(weights) if _EVIDENCE in name}
        if of_evidence:
            parts["evidence"] = Evidence.from_arrays(of_evidence)
        if description.get("has_descriptions"):
            names = pq.read_table((folder / _NAMES).path, filesystem=folder.filesystem).to_pandas()
            parts["names"] = names.set_index("code").description
        return CodeModel.model_validate(description | parts)
