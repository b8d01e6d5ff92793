"""The settings of `notestat code`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from notestat.coding.model import NETWORKS, Unit
from notestat.disclosure import DEFAULT_MIN_PATIENTS
from notestat.errors import InputError
from notestat.pipeline.supervised import SupervisedOptions
from notestat.runs.options import ColumnName, ColumnNames, TableGiven
from notestat.runs.settings import CorpusOptions


class CodeSettings(SupervisedOptions, CorpusOptions):
    not_offered = ("window", "within_sentences")

    diagnoses: TableGiven = Field(None, description="The codes to learn, in any layout that cohort reads.")
    codes_col: ColumnName | None = Field(
        None, description="Or the notes' own column of codes, with ; or , between them."
    )
    method: Literal["linear", "cnn", "lstm", "caml"] | None = Field(
        None, description="The model to save. By default linear, which runs every time as the baseline."
    )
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
        self.refuse_beside_model("diagnoses", "codes_col", "method")
        if not self.model and len(self.changed("diagnoses", "codes_col")) != 1:
            raise InputError(
                "code needs one source of codes. Give --diagnoses or --codes-col to train, or --model to apply one."
            )
        if self.vectors and not self.network:
            raise InputError("linear has no use for --vectors. Add --method cnn, lstm or caml, or leave them out.")
        if self.vectors and self.pretrained:
            raise InputError("--vectors and --pretrained would both give the network its word vectors. Choose one.")
        if self.diagnoses is not None and self.unit == "note":
            raise InputError("--diagnoses are of encounters or patients, not notes. Give one of those as the --unit.")
        return self

    @property
    def network(self) -> str | None:
        """The method, if it is a network."""
        return self.method if self.method in NETWORKS else None
