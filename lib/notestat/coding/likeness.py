"""Whether records are like those that a model learnt from."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from notestat.errors import plural

_UNUSUAL_SDS = 3.5
_MIN_SD = 0.25
_SHARE_TO_WARN_OF = 0.02
_MIN_TOKENS_TO_COMPARE = 500
# Held-out text of the same kind has a little more of new words than the training text has.
_USUAL_RATIO = 1.5
_USUAL_EXCESS = 0.02


def new_word_warnings(n_known: int, n_tokens: int, training_coverage: float) -> list[str]:
    """A warning if far more of the words are outside the vocabulary than in training, though most are within it."""
    share = 1 - n_known / n_tokens
    in_training = 1 - training_coverage
    if n_tokens < _MIN_TOKENS_TO_COMPARE or share <= _USUAL_RATIO * in_training + _USUAL_EXCESS:
        return []
    return [
        f"These notes are unlike the training text: {share:.0%} of their words are outside the model's vocabulary, "
        f"against {in_training:.0%} in training. Its results may not hold here. To check, give the true codes of some."
    ]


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
