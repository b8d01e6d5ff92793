"""The settings of `notestat match`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from notestat.errors import InputError
from notestat.inputs.cells import Decimal
from notestat.pipeline.supervised import SupervisedOptions
from notestat.runs.options import ColumnName, Encoding, QuotingGiven, TableGiven, TwoNames
from notestat.runs.settings import RunOptions


class MatchSettings(SupervisedOptions, RunOptions):
    by_position = ("pairs",)

    pairs: TableGiven = Field(description="Pairs of sentences: with scores to train on, or with --model to be scored.")
    test: TableGiven = Field(None, description="The scored pairs to evaluate the models on.")
    validation: TableGiven = Field(
        None, description="Scored pairs to tune by. By default a tenth of the training pairs."
    )
    method: Literal["tfidf", "cosine", "blend", "esim"] | None = Field(
        None, description="The model to save. By default blend, or with --pretrained that. tfidf runs every time."
    )
    sentence_cols: TwoNames = Field([], description="The two columns of sentences, where the header has unusual names.")
    score_col: ColumnName | None = Field(None, description="The column of scores, likewise.")
    decimal: Decimal | None = Field(None, description="The scores' decimal mark, where 1,250 leaves it open.")
    encoding: Encoding = "utf-8"
    quoting: QuotingGiven = "doubled"

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        self.refuse_beside_model("test", "validation", "method")
        if not self.model and self.test is None:
            raise InputError("--test is missing. A model is evaluated on pairs that it did not learn from. Add some.")
        if self.method == "cosine" and not self.vectors:
            raise InputError("--method cosine has no vectors. It compares the means of word vectors. Add --vectors.")
        return self

    @property
    def saved_method(self) -> str:
        if self.method:
            return self.method
        return "pretrained" if self.pretrained else "blend"

    def methods(self) -> list[str]:
        """All the methods to evaluate, the baseline first."""
        methods = ["tfidf"]
        if self.vectors:
            methods.append("cosine")
        if self.pretrained:
            methods.append("pretrained")
        if self.saved_method not in methods:
            methods.append(self.saved_method)
        return methods
