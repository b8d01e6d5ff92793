"""Finding a set's phrases in text that a model has cut into words by rules of its own."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from notestat.schema import Ints
from notestat.text.gaps import CONNECTORS
from notestat.text.phrases import JOINER, Phrases
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray


def as_phrase_words(words: Sequence[str], phrases: Phrases, rules: TokenRules) -> list[str]:
    """Each of a model's words as the phrases spell it; or as it is, where `rules` make no one word of it."""
    in_phrases = {word for phrase in phrases.entries for word in phrase.split(JOINER)}
    read = Tokenizer(rules).read_terms(words)
    return [word if word in in_phrases or len(own) != 1 else own[0] for word, own in zip(words, read, strict=True)]


def phrase_of_tokens(words: Sequence[str], texts: RaggedArray, phrases: Phrases, rules: TokenRules) -> Ints:
    """The place in `phrases` of the one that each token is a word of, or -1. `texts` hold places in `words`."""
    dropped_connectors = rules.stop_list().intersection(CONNECTORS)
    is_read = np.array([word not in dropped_connectors for word in words], bool)[texts.values]
    found = phrases.find(pa.array(as_phrase_words(words, phrases, rules), pa.string()), texts.keep(is_read))
    phrase_of = np.full(len(texts.values), -1)
    phrase_of[is_read] = found.of_tokens(int(is_read.sum()))
    return phrase_of
