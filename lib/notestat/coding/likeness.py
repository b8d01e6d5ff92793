"""Whether records are like those that a model learnt from."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from notestat.errors import plural

_UNUSUAL_SDS = 3.5
_MIN_SD = 0.25
_SHARE_TO_WARN_OF = 0.02


class Lengths(BaseModel, frozen=True):
    """The training records' words of the vocabulary: the mean and the standard deviation of their logarithm."""

    mean_log: float
    sd_log: float

    @classmethod
    def of(cls, lengths: Sequence[int]) -> Self:
        logs = np.log(np.maximum(lengths, 1))
        return cls(mean_log=round(logs.mean(), 2), sd_log=round(max(logs.std(), _MIN_SD), 2))

    def count_unusual(self, lengths: Sequence[int]) -> tuple[int, int]:
        """How many of the records are far shorter, and how many far longer."""
        distances = (np.log(np.maximum(lengths, 1)) - self.mean_log) / self.sd_log
        return int((distances < -_UNUSUAL_SDS).sum()), int((distances > _UNUSUAL_SDS).sum())

    def warnings(self, n_short: int, n_long: int, n_records: int) -> list[str]:
        usual = f"the model's training records, which have about {np.exp(self.mean_log):,.0f} words of its vocabulary"
        effects = {
            "shorter": (n_short, "In a short text one word can make a code look certain."),
            "longer": (n_long, "In a long text the words that matter are diluted. Check --unit."),
        }
        return [
            f"Of {plural(n_records, 'record', 'records')}, {n:,} {'is' if n == 1 else 'are'} far {how} than {usual}. "
            f"The probabilities may not hold for text so unlike the training text. {effect}"
            for how, (n, effect) in effects.items()
            if n > _SHARE_TO_WARN_OF * n_records
        ]
