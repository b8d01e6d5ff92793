"""From a batch of notes to its mentions: the matches in the text that counts, and what the notes say of each."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from notestat.attrition import Exclusion
from notestat.schema import Bytes, Ints
from notestat.text.assertions import Assertion
from notestat.text.assertions.reading import NO_CUE
from notestat.text.passages import on_one_line
from notestat.text.reading import ReadNotes
from notestat.text.terms.assertion import assertion_of, flag_name
from notestat.text.terms.matcher import Matches, Status, TermMatcher, count_words

CUES = [f"{flag_name(flag)}_cue" for flag in Assertion]
MENTION = pa.schema(
    {
        "concept": pa.int32(),  # as in `Matches`, like the next three
        "term": pa.int32(),
        "start": pa.int32(),
        "end": pa.int32(),
        "flags": pa.int8(),  # the bits of `Assertion`
        "assertion": pa.int8(),  # a place in `ASSERTIONS`
        "section": pa.int32(),  # a place in the rules' sections
        "is_copy": pa.bool_(),  # false where copies were not looked for
        **dict.fromkeys(CUES, pa.string()),
    }
)
# Why a match is no mention. None is for one that loses nothing: another overlaps it, or it is of an excluded phrase.
REASONS = (None, Exclusion.OTHER_SECTION, Exclusion.TEMPLATE, Exclusion.COPIED, Exclusion.EXCLUDED_PHRASE)
UNCOUNTED = pa.schema({"term": pa.int32(), "reason": pa.int8()})


@dataclass(frozen=True)
class NoteMentions:
    """What a batch of notes holds. The matches are in the order of the text."""

    n_words_read: Ints  # of each note
    n_words_in_sections: Ints  # likewise, in the sections that count
    n_words: Ints  # and there, in the sentences that count
    mentions: pa.RecordBatch  # of `MENTION`
    mention_notes: Ints
    uncounted: pa.RecordBatch  # of `UNCOUNTED`: the other matches
    uncounted_notes: Ints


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

    mentions = matches.keep(is_mention)
    uncounted = pa.record_batch([matches.term[~is_mention], reasons[~is_mention]], names=UNCOUNTED.names)
    return NoteMentions(
        n_words_read=matches.n_words,
        n_words_in_sections=n_words_in_sections,
        n_words=count_words(read.texts()) if leaves_out_sentences else n_words_in_sections,
        mentions=_described(mentions, read),
        mention_notes=mentions.note,
        uncounted=uncounted.cast(UNCOUNTED),
        uncounted_notes=matches.note[~is_mention],
    )


def _described(mentions: Matches, read: ReadNotes) -> pa.RecordBatch:
    if not len(mentions):  # then the batch's assertions are never read
        return pa.RecordBatch.from_pylist([], MENTION)
    sentences = read.sentences
    said = read.assertions.of_spans(mentions.byte_start, mentions.byte_end)
    columns = {
        "concept": mentions.concept,
        "term": mentions.term,
        "start": mentions.start,
        "end": mentions.end,
        "flags": said.flags,
        "assertion": assertion_of(said.flags),
        "section": said.sections,
        "is_copy": read.is_copy[np.searchsorted(sentences.bounds, mentions.byte_start, side="right") - 1],
    }
    for place, cue in enumerate(CUES):
        columns[cue] = _cue_texts(sentences.text, said.cue_starts[:, place], said.cue_ends[:, place])
    return pa.record_batch(columns).cast(MENTION)


def _cue_texts(text: Bytes, starts: Ints, ends: Ints) -> pa.Array:
    """Each `text[start:end]`, or null where there is no cue."""
    is_set = starts != NO_CUE
    return on_one_line(text, starts[is_set], ends[is_set]).take(pa.array(np.cumsum(is_set) - 1, mask=~is_set))
