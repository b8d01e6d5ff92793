"""From a batch of notes to its mentions: the matches in the text that counts, and what the notes say of each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from notestat.attrition import Exclusion
from notestat.schema import Ints
from notestat.text.passages import on_one_line
from notestat.text.reading import ReadNotes
from notestat.text.terms.assertion import assertion_of, flag_columns
from notestat.text.terms.matcher import Matches, Status, TermMatcher, count_words
from notestat.text.tokens import RaggedArray

MENTION: np.dtype[Any] = np.dtype(
    [
        ("concept", "<i4"),  # as in `Matches`, like the next three
        ("term", "<i4"),
        ("start", "<i4"),
        ("end", "<i4"),
        ("section", "<i4"),  # a place in the rules' sections
        ("flags", "u1"),  # the bits of `Assertion`
        ("assertion", "i1"),  # a place in `ASSERTIONS`
        ("is_copy", "?"),  # false where copies were not looked for
    ]
)
# Why a match is no mention. None is for one that loses nothing: another overlaps it, or it is of an excluded phrase.
REASONS = (None, Exclusion.OTHER_SECTION, Exclusion.TEMPLATE, Exclusion.COPIED, Exclusion.EXCLUDED_PHRASE)
UNCOUNTED: np.dtype[Any] = np.dtype([("term", "<i4"), ("reason", "i1")])


@dataclass(frozen=True)
class NoteMentions:
    """What a batch of notes holds. The matches are in the order of the text."""

    n_words_read: Ints  # of each note
    n_words_in_sections: Ints  # likewise, in the sections that count
    n_words: Ints  # and there, in the sentences that count
    mentions: RaggedArray  # of `MENTION`, by note
    cues: pa.Array  # for each note, a list of the words that set its mentions' flags, by mention and then by flag
    uncounted: RaggedArray  # of `UNCOUNTED`: the other matches


def read_mentions(matcher: TermMatcher, read: ReadNotes) -> NoteMentions:
    matches = matcher.find_all(read.whole.texts)
    is_mention = matches.status == Status.MENTION
    reasons = np.where(matches.status == Status.EXCLUDED, REASONS.index(Exclusion.EXCLUDED_PHRASE), 0)
    for reason, is_left_out in read.left_out_at(matches.byte_start).items():
        reasons[is_mention & is_left_out] = REASONS.index(reason)
        is_mention &= ~is_left_out

    whole = read.whole
    n_words_in_sections = matches.n_words
    if whole.choice.sections is not None:
        n_words_in_sections = count_words(whole.segments.joined(whole.is_in_sections))
    leaves_out_sentences = whole.choice.once or whole.choice.templates is not None

    mentions, cues = _described(matches.keep(is_mention), read)
    others = matches.keep(~is_mention)
    return NoteMentions(
        n_words_read=matches.n_words,
        n_words_in_sections=n_words_in_sections,
        n_words=count_words(read.texts()) if leaves_out_sentences else n_words_in_sections,
        mentions=mentions,
        cues=cues,
        uncounted=_by_note(np.rec.fromarrays([others.term, reasons[~is_mention]], UNCOUNTED), others),
    )


def _described(matches: Matches, read: ReadNotes) -> tuple[RaggedArray, pa.Array]:
    """The `mentions` and the `cues` of `NoteMentions`."""
    mentions = np.zeros(len(matches), MENTION)
    for name in ("concept", "term", "start", "end"):
        mentions[name] = getattr(matches, name)
    cues = pa.array([], pa.string())
    cue_notes = matches.note[:0]
    if len(matches):  # or else the batch's assertions are never read
        sentences = read.sentences
        said = read.assertions.of_spans(matches.byte_start, matches.byte_end)
        mentions["section"] = said.sections
        mentions["flags"] = said.flags
        mentions["assertion"] = assertion_of(said.flags)
        if read.copies is not None:
            mentions["is_copy"] = read.copies[np.searchsorted(sentences.bounds, matches.byte_start, side="right") - 1]
        is_set = flag_columns(said.flags)
        cues = on_one_line(sentences.text, said.cue_starts[is_set], said.cue_ends[is_set])
        cue_notes = np.repeat(matches.note, is_set.sum(axis=1))
    cue_offsets = np.searchsorted(cue_notes, np.arange(len(matches.n_words) + 1)).astype(np.int32)
    return _by_note(mentions, matches), pa.ListArray.from_arrays(cue_offsets, cues)


def _by_note(records: NDArray[Any], matches: Matches) -> RaggedArray:
    return RaggedArray(records, np.searchsorted(matches.note, np.arange(len(matches.n_words) + 1)))
