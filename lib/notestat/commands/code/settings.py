"""The settings of `notestat code`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from notestat.coding.model import NETWORKS, Unit
from notestat.disclosure import DEFAULT_MIN_PATIENTS
from notestat.errors import InputError
from notestat.pipeline.supervised import SupervisedOptions
from notestat.runs.options import ColumnName, ColumnNames, TableGiven
from notestat.runs.settings import CorpusOptions, flag

# The option for each part of the split.
ID_LISTS = {"train": "train_ids", "validation": "validation_ids", "test": "test_ids"}


class CodeSettings(SupervisedOptions, CorpusOptions):
    not_offered = ("window", "within_sentences")

    diagnoses: TableGiven = Field(
        None, description="The codes to learn or to evaluate --model on, in any layout that cohort reads."
    )
    codes_col: ColumnName | None = Field(
        None, description="Or the notes' own column of codes, with ; or , between them."
    )
    procedures: TableGiven = Field(None, description="Procedures to learn too, as codes of their own: proc:3893.")
    descriptions: TableGiven = Field(
        None, description="What the codes mean. It names them, and a code's own words become evidence for it."
    )
    procedure_descriptions: TableGiven = Field(None, description="The same for the procedures.")
    method: Literal["linear", "cnn", "lstm", "caml", "ensemble"] | None = Field(
        None, description="The model to save. By default linear, which runs every time as the baseline."
    )
    ensemble_network: Literal["cnn", "lstm", "caml"] = Field(
        "lstm", description="The network that --method ensemble weighs with linear."
    )
    denied_words: Literal["auto", "drop", "limit", "keep"] = Field(
        "auto",
        description="What words that are negated, uncertain, hypothetical or of the family may add to a code: nothing, "
        "little, or as much as any. By default validation chooses, unless you give --assertions.",
    )
    explain: bool = Field(False, description="Write the passages that drove each assigned code, under private/.")
    train_ids: TableGiven = Field(None, description="Fix the split: the ids to train on. By default all others.")
    validation_ids: TableGiven = Field(None, description="The ids to validate on. By default an eighth of training.")
    test_ids: TableGiven = Field(None, description="The ids to test on: of patients, encounters or notes.")
    split_col: ColumnName | None = Field(
        None, description="Or a column that says train, validation or test. One named split needs no flag."
    )
    draw_split: bool = Field(False, description="Ignore a column named split, and draw the split at random.")
    procedure_col: ColumnNames | None = Field(None, description="The column of codes in --procedures, or several.")
    code_col: ColumnNames | None = Field(
        None, description="The column of codes in --diagnoses, or several: dx1,dx2 or 'dx*'."
    )
    icd_version: Literal[9, 10] | None = Field(None, description="The version of E codes that could be of either.")
    whole_codes: bool = Field(False, description="Keep the codes whole. By default E11.9 becomes its category, E11.")
    top_codes: int | None = Field(None, ge=1, description="Learn only this many codes, the commonest in training.")
    unit: Unit | None = Field(
        None, description="What gets codes. With --diagnoses an encounter, or else a patient; otherwise a note."
    )
    split_seed: int | None = Field(None, ge=0, description="The seed of the split alone. By default --seed.")
    freeze: bool = Field(False, description="Keep the word vectors as they start. By default they are tuned.")
    max_tokens: int = Field(2500, ge=1, description="A network or an encoder reads this many words of a record.")
    dim: int = Field(100, ge=1, le=10_000, description="The dimension of random word vectors.")
    filters: int = Field(50, ge=1, le=10_000, description="The convolution's filters, or the LSTM's units each way.")
    filter_width: int = Field(10, ge=1, le=1000, description="The words that a filter sees at once.")
    dropout: float = Field(0.2, ge=0, lt=1, description="The share of the vectors' dimensions dropped in training.")
    word_dropout: float = Field(0.2, ge=0, lt=1, description="The share of the words dropped in training.")
    learning_rate: float = Field(5e-3, gt=0, lt=10, description="AdamW's learning rate.")
    stem: bool = Field(False, description="Reduce words to their Snowball stems.")
    vocab_size: int = Field(0, ge=0, lt=2**31, description="Keep this many of the most frequent words; 0 keeps all.")
    min_patients: int = Field(
        DEFAULT_MIN_PATIENTS, ge=1, description="Use no word that is in the notes of fewer training patients than this."
    )

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        self.refuse_beside_model("method")
        if len(self.changed("diagnoses", "codes_col")) > 1 or not (self.model or self.has_codes):
            raise InputError(
                "code needs one source of codes. Give --diagnoses or --codes-col to train, or --model to apply one."
            )
        if self.vectors and not self.network:
            raise InputError(
                "linear has no use for --vectors. Add --method cnn, lstm, caml or ensemble, or leave them out."
            )
        if self.vectors and self.pretrained:
            raise InputError("--vectors and --pretrained would both give the network its word vectors. Choose one.")
        if (tables := self.changed("diagnoses", "procedures")) and self.unit == "note":
            raise InputError(f"{flag(tables[0])} are of encounters or patients, not notes. Give one as the --unit.")
        return self

    @model_validator(mode="after")
    def _split_is_fixed_one_way(self) -> Self:
        ways = [*self.changed(*ID_LISTS.values())[:1], *self.changed("split_col", "draw_split")]
        if len(ways) > 1:
            raise InputError(f"{flag(ways[0])} and {flag(ways[1])} would each decide the split. Leave out one of them.")
        if self.changed(*ID_LISTS.values()) and self.test_ids is None:
            raise InputError("The lists of ids have none to test on. Nothing could be evaluated. Add --test-ids.")
        return self

    @property
    def has_codes(self) -> bool:
        return bool(self.changed("diagnoses", "codes_col", "procedures"))

    @property
    def reads_raw_text(self) -> bool:
        """Whether the model to train is on an encoder's vectors of whole records."""
        return bool(self.pretrained) and not self.network

    @property
    def weighs_denied_words(self) -> bool:
        """Whether the model may set denied words apart. A user who gives --assertions has settled what they are."""
        if self.reads_raw_text or self.assertions != "ignore":
            return False
        if self.denied_words != "auto":
            return self.denied_words != "keep"
        has_cues = self.language == "english" or self.cues is not None
        return has_cues and "assertions" not in self.model_fields_set

    @property
    def network(self) -> str | None:
        """The network to train, if any."""
        if self.method == "ensemble":
            return self.ensemble_network
        return self.method if self.method in NETWORKS else None
