"""The settings of `similarity`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from notestat.errors import InputError
from notestat.inputs.cells import Decimal
from notestat.runs.options import ColumnName, EncoderName, Encoding, FolderGiven, InputFile, Several, TwoNames
from notestat.runs.settings import RunOptions


class SimilaritySettings(RunOptions):
    by_position = ("vectors",)

    vectors: Annotated[list[FolderGiven], Several] = Field(
        [], description="One or more files of vectors, or run folders."
    )
    pairs: Annotated[list[InputFile], Several] = Field(
        min_length=1, description="A file of pairs of terms, each with a score. Repeat the flag for several."
    )
    pretrained: Annotated[list[EncoderName], Several] = Field(
        [], description="A transformer encoder to evaluate too: a Hugging Face name or a folder. Repeat it for several."
    )
    subwords: bool = Field(True, description="Score a word that a fasttext run lacks by its subwords.")
    term_cols: TwoNames = Field([], description="The two columns of terms, by name or by number.")
    score_col: ColumnName | None = Field(
        None, coerce_numbers_to_str=True, description="The column of scores, by name or by number."
    )
    decimal: Decimal | None = Field(None, description="The scores' decimal mark, where 1,250 leaves it open.")
    encoding: Encoding = "utf-8"

    @model_validator(mode="after")
    def _has_vectors(self) -> Self:
        if not self.vectors and not self.pretrained:
            raise InputError("No vectors were given. There is nothing to evaluate. Name some, or add --pretrained.")
        return self
