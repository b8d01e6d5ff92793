"""The five flags, and the parts that a phrase of the rules can play."""

from enum import IntEnum, IntFlag


class Assertion(IntFlag):
    """What the text says of a word. The flags are independent, and with none the word is true of the patient, now."""

    NEGATED = 1
    UNCERTAIN = 2
    HYPOTHETICAL = 4
    HISTORICAL = 8
    FAMILY = 16


# A word with none of these is affirmed. It may be historical.
NOT_AFFIRMED = Assertion.NEGATED | Assertion.UNCERTAIN | Assertion.HYPOTHETICAL | Assertion.FAMILY
N_FLAGS = len(Assertion)


class Role(IntEnum):
    """What a phrase does to the flags that it is listed with. The rules file spells these in lower case."""

    FORWARD = 0
    NEXT_PHRASE = 1
    NEXT_WORD = 2
    BACKWARD = 3
    PREVIOUS_PHRASE = 4
    PREVIOUS_WORD = 5
    END = 6
    END_AFTER_JOINER = 7
    END_WITH_PHRASE = 8
    PAUSE = 9
    START = 10
    GRAMMAR = 11  # this one holds the bits of `Grammar`, not of `Assertion`


class Grammar(IntFlag):
    """The words that give a sentence its shape, whatever the flag."""

    COMMA = 1
    AND = 2
    OR = 4
    OPENING_BRACKET = 8
    CLOSING_BRACKET = 16
    PHRASE_END = 32
    LINK = 64
    RESUME = 128
