"""Where in the notes each token stands, for showing the text behind it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from notestat.schema import BREAK, Ints
from notestat.text.anchors import Anchor
from notestat.text.reading import ReadNotes
from notestat.text.tokens import RaggedArray, Tokens


class LocatedTokens(NamedTuple):
    tokens: Tokens
    # Beside `tokens.codes.values`: bytes of the sentences' text, or BREAK. Tokens that only a mark such as an
    # apostrophe parts can share a span.
    starts: Ints
    ends: Ints


def locate_tokens(read: ReadNotes, anchor: Anchor | None = None) -> LocatedTokens:
    """`read.tokens` with the anchor merged, and the span of each."""
    by_word = replace(read, whole=replace(read.whole, is_cut_into_words=True))
    segments = by_word.whole.segments
    all_codes = by_word.whole.tokens.codes
    segment_of_each = np.repeat(np.arange(len(segments)), all_codes.lengths())
    segment = by_word.kept_by_note(RaggedArray(segment_of_each, all_codes.offsets)).values
    word_starts, word_ends = segments.without_marks()
    starts = np.where(segment == BREAK, BREAK, word_starts[segment])
    ends = np.where(segment == BREAK, BREAK, word_ends[segment])
    if anchor is None:
        return LocatedTokens(by_word.tokens, starts, ends)

    found = anchor.find(by_word.tokens)
    ends[found.starts] = ends[found.ends - 1]
    is_kept = found.is_kept(len(starts))
    return LocatedTokens(anchor.merge(by_word.tokens)[0], starts[is_kept], ends[is_kept])
