"""The settings of `embed`."""

from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from notestat.disclosure import DEFAULT_MIN_PATIENTS
from notestat.errors import plural
from notestat.report.vectors.records import Hyperparameters
from notestat.runs.options import ColumnName, Several, TableGiven
from notestat.runs.settings import CorpusOptions, flag
from notestat.vectors.word2vec import Architecture

EPOCHS = {"word2vec": 5, "fasttext": 5, "glove": 15}

# The options that not every method has a use for.
_OPTIONS_OF_METHOD = {
    "word2vec": ("epochs", "architecture", "negative", "subsample", "threads", "add_context"),
    "fasttext": ("epochs", "architecture", "negative", "subsample", "threads", "subwords"),
    "glove": ("epochs", "unseen_pairs", "threads"),
    "ppmi-svd": (),
}
_COLUMN_OPTIONS = ("patient_col", "text_col", "note_col", "date_col", "type_col", "encounter_col")
_ONCE_OR_EACH = "Give it once for all the NOTES, or once for each, in order."

PerSet = Annotated[list[ColumnName], Several]


class EmbedSettings(CorpusOptions):
    notes: Annotated[list[TableGiven], Several] = Field(
        min_length=1, description="One or more sets of notes, each as pmi takes it. An id in two sets is one patient."
    )
    method: Literal["word2vec", "fasttext", "glove", "ppmi-svd"] = Field("word2vec", description="The kind of vector.")
    dim: int = Field(100, ge=1, le=10_000, description="The vectors' dimension.")
    phrases: bool = Field(False, description="Find phrases, such as heart failure, and give each a vector of its own.")
    phrase_threshold: float = Field(
        0.5, gt=0, lt=1, description="The normalised PMI at which words are a phrase. A lower one finds more."
    )
    architecture: Architecture = Field("skip-gram", description="For word2vec and fasttext.")
    epochs: int | None = Field(
        None,
        ge=1,
        description=f"Passes over the text. By default {', '.join(f'{n} for {m}' for m, n in EPOCHS.items())}.",
    )
    negative: int = Field(5, ge=1, le=1000, description="For word2vec and fasttext: the negative samples for a pair.")
    subsample: float = Field(
        1e-4, ge=0, lt=1, description="For word2vec and fasttext: thin out words above this share of the text; 0 none."
    )
    add_context: bool = Field(True, description="For word2vec's skip-gram: add each word's context vector to it.")
    unseen_pairs: bool = Field(True, description="For glove: also fit a sample of the pairs that never occur.")
    subwords: bool = Field(
        True,
        description="For fasttext: keep the subwords, under private/, so that an unseen word has a vector.",
    )
    center: bool = Field(True, description="Subtract the mean of all the words' vectors.")
    threads: int | None = Field(
        None,
        ge=1,
        le=1024,
        description="Threads that train. word2vec and fasttext take 1 by default: more are faster, but then a seed "
        "does not repeat the result. glove repeats it with any number, and takes every core.",
    )
    min_count: int = Field(5, ge=1, description="Keep the words that occur this often.")
    vocab_size: int = Field(0, ge=0, lt=2**31, description="Keep this many of the most frequent words; 0 keeps all.")
    window: int = Field(10, ge=1, le=10_000, description="Words this far apart, or nearer, are each other's context.")
    stem: bool = Field(False, description="Reduce words to their Snowball stems.")
    min_patients: int = Field(
        DEFAULT_MIN_PATIENTS,
        ge=1,
        description="The minimum cell size: give no vector to a word that is in the notes of fewer patients than this.",
    )
    seed: int = Field(0, ge=0, lt=2**32, description="The seed of whatever is drawn at random.")
    patient_col: PerSet = Field([], description=f"The column of patient ids. {_ONCE_OR_EACH}")  # type: ignore[assignment]
    text_col: PerSet = Field([], description=f"The column of the notes' text. {_ONCE_OR_EACH}")  # type: ignore[assignment]
    note_col: PerSet = Field([], description=f"The column of note ids. {_ONCE_OR_EACH}")  # type: ignore[assignment]
    date_col: PerSet = Field([], description=f"The column of the notes' dates. {_ONCE_OR_EACH}")  # type: ignore[assignment]
    type_col: PerSet = Field([], description=f"The column of the notes' types. {_ONCE_OR_EACH}")  # type: ignore[assignment]
    encounter_col: PerSet = Field([], description=f"The column of admissions or visits. {_ONCE_OR_EACH}")  # type: ignore[assignment]

    @model_validator(mode="after")
    def _once_or_once_for_each(self) -> Self:
        for name in _COLUMN_OPTIONS:
            n_given = len(getattr(self, name))
            if n_given not in (0, 1, len(self.notes)):
                raise ValueError(
                    f"{flag(name)} is given {n_given} times, for {plural(len(self.notes), 'set', 'sets')} of notes. "
                    f"There is no telling which is for which. {_ONCE_OR_EACH}"
                )
        return self

    def for_each_set(self) -> list[CorpusOptions]:
        """The settings as a command on one set of notes has them."""
        shared = {name: getattr(self, name) for name in CorpusOptions.model_fields}
        each_set = []
        for at, notes in enumerate(self.notes):
            columns = {option: self._column_of_set(option, at) for option in _COLUMN_OPTIONS}
            each_set.append(CorpusOptions.model_validate(shared | columns | {"notes": notes}))
        return each_set

    def method_options(self) -> list[str]:
        """Of the options that belong to some methods, those that this one uses."""
        options = list(_OPTIONS_OF_METHOD[self.method])
        if self.method == "word2vec" and self.architecture == "cbow":
            options.remove("add_context")
        return options

    def unused_options(self) -> list[str]:
        """Those that belong to other methods alone."""
        of_any_method = dict.fromkeys(chain.from_iterable(_OPTIONS_OF_METHOD.values()))
        return [option for option in of_any_method if option not in self.method_options()]

    def hyperparameters(self) -> Hyperparameters:
        """The settings that shape this method's vectors, with the defaults filled in."""
        used = self.model_dump(include={"method", "dim", "window", "center", "min_count", "vocab_size", "seed"})
        for option in self.method_options():
            used[option] = getattr(self, option)
        if "epochs" in used:
            used["epochs"] = self.epochs or EPOCHS[self.method]
        if self.phrases:
            used["phrase_threshold"] = self.phrase_threshold
        used.pop("subwords", None)  # keeping them changes no vector
        if self.method == "glove":
            del used["threads"]  # they change its speed alone
        if "threads" in used:
            used["threads"] = self.threads or 1
        return used

    def _column_of_set(self, option: str, at: int) -> str | None:
        """The column that `option` names for one set. None, and an empty name, ask for the usual column."""
        names: list[str] = getattr(self, option)
        if not names:
            return None
        name = names[0] if len(names) == 1 else names[at]
        return name or None
