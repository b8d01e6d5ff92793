"""What a preset finds in a chunk, which is a stretch of text between two spaces."""

from enum import IntEnum
from typing import NamedTuple

# A full stop after these, or after "b.i.d", ends no sentence.
SHORT_FORM = r"(?i:dr|mr|mrs|prof|st|vs|approx)"


class Kind(IntEnum):
    """The order matters: all from CAPITALS on are in capitals, and all from CAPITAL_STOP_WORD on may be stop words."""

    GAP = 0  # punctuation or a bare number
    SENTENCE_END = 1
    WORD = 2
    CAPITALS = 3  # a word with no lower-case letter
    CAPITAL_STOP_WORD = 4  # "AS": an abbreviation or a stop word, as its neighbours decide
    CAPITAL_A = 5  # "vitamin A" or "A patient"


class Piece(NamedTuple):
    kind: Kind
    spelling: str = ""  # empty where the piece gives no token
    written: str = ""  # the text that it came from, with its marks and digits
