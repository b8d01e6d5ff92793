"""A batch's sentences to its assertions and sections."""

import numpy as np

from notestat.text.assertions.flags import Role
from notestat.text.assertions.headings import HeadingFinder
from notestat.text.assertions.phrases import PhraseTable
from notestat.text.assertions.reading import Reading
from notestat.text.assertions.rules import CueRules
from notestat.text.assertions.scopes import find_scopes
from notestat.text.assertions.words import split_words
from notestat.text.sentences import Sentences


class AssertionReader:
    """Reads notes by `rules`. Its tables take a moment to build, so keep one for many batches."""

    def __init__(self, rules: CueRules) -> None:
        self.rules = rules
        lexicon = rules.lexicon
        self._headings = HeadingFinder(lexicon)
        self._cues = PhraseTable(lexicon.cues)
        self._roles = np.array([[0] * len(Role), *lexicon.cues.values()], np.int16)  # a boundary has no role
        self._section_flags = np.array(list(lexicon.section_flags.values()))

    def read(self, sentences: Sentences) -> Reading:
        words = split_words(sentences)
        sections = self._headings.find(words)
        scopes = find_scopes(words, self._cues.find(words), self._roles, sections, self._section_flags)
        return Reading(sentences, words, sections, scopes)
