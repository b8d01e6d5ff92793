"""The sentences that drove a record's codes. A sentence's weight is what its words add to the code's log odds."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from notestat.coding.model import CodeModel
from notestat.coding.words import RecordSentences, RecordWords
from notestat.schema import Floats, Ints, Singles

_PASSAGES_A_CODE = 3
_MIN_SHARE_OF_HEAVIEST = 0.1


class Passage(NamedTuple):
    code: int  # its number
    sentence: int
    weight: float
    term: str  # the word that adds most, or else the description's heaviest in the sentence
    has_description: bool  # whether the code's own words add most
    start: int  # the bytes of the sentence from the first of those words to the last; all of it if none is found
    end: int


def find_passages(
    model: CodeModel, word_effects: Callable[[Ints, Ints], Singles], record: RecordSentences, codes: Ints
) -> Iterator[Passage]:
    """Up to three for each of `codes`, the heaviest first. A code that no sentence speaks for has none."""
    whole, sentences = record.words()
    words = whole.words
    effects = _effects_of_words(model, word_effects, whole, codes)
    by_description = np.zeros((len(codes), len(record.texts)))
    if model.evidence:
        added, described_at, factors = model.evidence.explain(whole.stems, codes)
        by_description[np.arange(len(codes)), described_at] = added
        effects *= factors[:, None]

    for code, by_word, described in zip(codes.tolist(), effects, by_description, strict=True):
        by_model = np.bincount(sentences, by_word, len(record.texts))
        for sentence in _heaviest(by_model + described):
            has_description = described[sentence] > max(by_model[sentence], 0)
            if has_description:
                assert model.evidence
                terms = model.evidence.own_stems(code, record.stems_of(sentence))
            else:
                strongest = np.where(sentences == sentence, by_word, -np.inf).argmax()
                terms = [model.words[words[strongest]]]
            term, start, end = _locate(record.texts[sentence], terms)
            weight = float(by_model[sentence] + described[sentence])
            yield Passage(code, sentence, weight, term, bool(has_description), start, end)


def _effects_of_words(
    model: CodeModel, word_effects: Callable[[Ints, Ints], Singles], record: RecordWords, codes: Ints
) -> Floats:
    """What each word adds to each code, as (codes, words). Denied words show only where they count in full."""
    learnt = np.flatnonzero(codes < len(model.codes))
    reads_all = model.denials.is_exempt[codes[learnt]] | (model.denials.rule == "keep")
    effects = np.zeros((len(codes), len(record.words)))
    for rows, is_read in (
        (learnt[reads_all], np.ones_like(record.is_affirmed)),
        (learnt[~reads_all], record.is_affirmed),
    ):
        if len(rows):
            effects[np.ix_(rows, np.flatnonzero(is_read))] = word_effects(record.words[is_read], codes[rows])
    return effects


def _heaviest(weights: Floats) -> list[int]:
    order = np.argsort(-weights, kind="stable")[:_PASSAGES_A_CODE]
    return order[weights[order] > max(_MIN_SHARE_OF_HEAVIEST * weights.max(), 0)].tolist()


def _locate(sentence: str, terms: list[str]) -> tuple[str, int, int]:
    """The terms as the sentence writes them, and the bytes that they span."""
    found = [match for term in terms if (match := _find(sentence, term.rpartition(":")[2]))]
    if not found:
        return " ".join(terms), 0, len(sentence.rstrip().encode())
    found.sort(key=lambda match: match.start())
    written = " ".join(dict.fromkeys(match[0].lower() for match in found))
    mark, colon, _ = terms[0].rpartition(":")
    return mark + colon + written, len(sentence[: found[0].start()].encode()), len(sentence[: found[-1].end()].encode())


def _find(sentence: str, word: str) -> re.Match[str] | None:
    """The word, or else one that it is the stem of. A stem's last letter can differ, as in "arteri"."""
    patterns = (rf"\b{re.escape(word)}\b", rf"\b{re.escape(word)}\w*", rf"\b{re.escape(word[:-1] or word)}\w*")
    return next(filter(None, (re.search(pattern, sentence, re.IGNORECASE) for pattern in patterns)), None)
