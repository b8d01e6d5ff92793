"""A batch of notes as every command reads it: which of its text counts, and what tokens that gives.

Assertions and sections are read in the whole note. Then text is left out, for the first of these reasons that applies:
its section, a template, a copy, its assertion. Nothing is computed until it is asked for.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from notestat.attrition import Exclusion
from notestat.schema import Bools, Ints
from notestat.text.assertions import AssertionReader, CueRules, Pieces, Reading
from notestat.text.marks import UNMARKED, marks_of, with_marks
from notestat.text.segments import Segments
from notestat.text.sentence_hashes import Hashes, hash_rows
from notestat.text.sentences import Sentences, split_sentences
from notestat.text.tokenizer import AssertionMode, Tokenizer
from notestat.text.tokens import RaggedArray, Tokens


@dataclass(frozen=True, eq=False)
class TextChoice:
    """Which parts of a note count."""

    once: bool = False  # a sentence only where it first occurs in its patient's record
    templates: Hashes | None = None  # those to leave out, in ascending order
    sections: tuple[str, ...] | None = None  # those that count, or None for all
    cues: CueRules = field(default_factory=CueRules.default)

    @property
    def keeps_all(self) -> bool:
        return not self.once and self.templates is None and self.sections is None


@dataclass(frozen=True)
class WholeNotes:
    """A batch of plain notes before anything is left out, in segments that each have one section and one mark."""

    texts: pa.Array
    tokenizer: Tokenizer
    choice: TextChoice
    mode: AssertionMode
    is_cut_into_words: bool = False

    @cached_property
    def sentences(self) -> Sentences:
        return split_sentences(self.texts)

    @cached_property
    def assertions(self) -> Reading:
        return assertion_reader(self.choice.cues).read(self.sentences)

    @cached_property
    def segments(self) -> Segments:
        only_at_spaces = self.tokenizer.rules.preset == "paper"
        if self.is_cut_into_words:
            return Segments.of_words(self.sentences, only_at_spaces=only_at_spaces)
        if self.mode == "ignore" and self.choice.sections is None:
            return Segments.whole(self.sentences)
        changes = np.diff(self._piece_marks) != 0
        changes |= np.diff(self._is_piece_in_sections)
        return Segments.cut(self.sentences, self._pieces.bounds[1:-1][changes], only_at_spaces=only_at_spaces)

    @cached_property
    def marks(self) -> Ints:
        """Each segment's mark."""
        if self.mode == "ignore":
            return np.full(len(self.segments), UNMARKED, np.uint8)
        return self._piece_marks[self._piece_of_segment]

    @cached_property
    def is_in_sections(self) -> Bools:
        """For each segment, whether its section counts."""
        if self.choice.sections is None:
            return np.ones(len(self.segments), bool)
        return self._is_piece_in_sections[self._piece_of_segment]

    @cached_property
    def tokens(self) -> Tokens:
        """All tokens, unmarked, with each segment in the place of a note."""
        return self.tokenizer.read_segments(self.segments)

    @cached_property
    def sentence_hashes(self) -> Hashes:
        """Each sentence's hash, as `hash_sentences` gives it."""
        return self._hash_by_sentence(self._compared)

    def copy_hashes(self) -> Hashes:
        """Hashes in which only sentences that say the same agree: of their marked tokens in the sections that count."""
        if self.mode == "ignore" and self.choice.sections is None:
            return self.sentence_hashes
        lengths = self._compared.codes.lengths()
        marked = with_marks(self._compared, np.repeat(self.marks, lengths))
        in_sections = marked.codes.keep(np.repeat(self.is_in_sections, lengths))
        return self._hash_by_sentence(replace(marked, codes=in_sections))

    def sections_found(self) -> list[str]:
        """The names of the sections that have any text. Where all sections count, none is looked for."""
        if self.choice.sections is None:
            return []
        has_text = np.diff(self._pieces.bounds) > 0
        return [self.choice.cues.sections[number] for number in np.unique(self._pieces.sections[has_text])]

    @cached_property
    def _compared(self) -> Tokens:
        """`tokens` and the excluded words. A model does not keep their list, and must find the same copies."""
        if not self.tokens.excluded_stems:
            return self.tokens
        return self.tokenizer.without_exclusions.read_segments(self.segments)

    def _hash_by_sentence(self, by_segment: Tokens) -> Hashes:
        return hash_rows(replace(by_segment, codes=by_segment.codes.regrouped(self.segments.first_segments)))

    @cached_property
    def _pieces(self) -> Pieces:
        return self.assertions.pieces()

    @cached_property
    def _piece_of_segment(self) -> Ints:
        return np.searchsorted(self._pieces.bounds[:-1], self.segments.bounds[:-1], side="right") - 1

    @cached_property
    def _piece_marks(self) -> Ints:
        flags = self._pieces.flags
        return np.full_like(flags, UNMARKED) if self.mode == "ignore" else marks_of(flags)

    @cached_property
    def _is_piece_in_sections(self) -> Bools:
        names = self.choice.cues.sections
        counts = np.isin(names, names if self.choice.sections is None else self.choice.sections)
        return counts[self._pieces.sections]


@dataclass(frozen=True)
class ReadNotes:
    """A batch of notes, and what counts in it. Positions are bytes of `sentences.text`, where notes are whole."""

    whole: WholeNotes
    # For each sentence. None where they were not looked for.
    copies: Bools | None = None  # whether or not they count; but no template is among them
    templates: Bools | None = None

    @property
    def sentences(self) -> Sentences:
        return self.whole.sentences

    @property
    def assertions(self) -> Reading:
        return self.whole.assertions

    @property
    def is_copy(self) -> Bools:
        return np.zeros(len(self.sentences), bool) if self.copies is None else self.copies

    @property
    def is_template(self) -> Bools:
        return np.zeros(len(self.sentences), bool) if self.templates is None else self.templates

    def left_out_at(self, positions: Ints) -> dict[Exclusion, Bools]:
        """For each reason that the choice has to leave out text, whether it is the one for the words there."""
        if not self._left_out_text:
            return {}
        segments = np.searchsorted(self.whole.segments.bounds[:-1], positions, side="right") - 1
        return {reason: is_left_out[segments] for reason, is_left_out in self._left_out_text.items()}

    def counts_at(self, positions: Ints) -> Bools:
        """Whether the words that start at these positions count, whatever their assertions."""
        return ~_any_of(self.left_out_at(positions), len(positions))

    def texts(self) -> pa.Array:
        """What is left of each note's text, whatever its assertions."""
        if self.whole.choice.keeps_all:
            return self.whole.texts
        segments = self.whole.segments
        return segments.joined(~_any_of(self._left_out_text, len(segments)))

    @cached_property
    def tokens(self) -> Tokens:
        """The tokens that count, by note, with a break wherever some were taken out."""
        if self._is_as_written:
            return self.whole.tokenizer.read_notes(self.whole.texts)
        return replace(self._marked, codes=self.kept_by_note(self._marked.codes)).compact()

    @cached_property
    def sentence_tokens(self) -> Tokens:
        """The tokens that count, with each sentence in the place of a note, and no breaks."""
        by_sentence = self._kept(self._marked.codes).regrouped(self.whole.segments.first_segments)
        return replace(self._marked, codes=by_sentence).compact()

    @cached_property
    def n_left_out(self) -> dict[Exclusion, Ints]:
        """For each reason that there is to leave out tokens, how many each note lost."""
        if not self._left_out:
            return {}
        lengths = self.whole.tokens.codes.lengths()
        firsts = self.whole.segments.first_of_notes[:-1]
        return {reason: np.add.reduceat(lengths * is_out, firsts) for reason, is_out in self._left_out.items()}

    def kept_by_note(self, by_segment: RaggedArray) -> RaggedArray:
        """Values that stand beside `whole.tokens`, so arranged that they stand beside `tokens`, breaks included."""
        segments = self.whole.segments
        has_break = ~self._is_kept & (by_segment.lengths() > 0)
        if self.whole.tokenizer.rules.within_sentences:
            has_break[segments.first_segments[:-1]] = True
        return self._kept(by_segment).joined(segments.first_of_notes, has_break)

    def marking(self, wanted: Bools) -> "ReadNotes":
        """The `wanted` notes as `--assertions mark` reads them, without the same copies and templates."""
        whole = replace(self.whole, texts=self.whole.texts.filter(wanted), mode="mark")

        def of_wanted(by_sentence: Bools | None) -> Bools | None:
            return None if by_sentence is None else by_sentence[wanted[self.sentences.notes()]]

        return ReadNotes(whole, of_wanted(self.copies), of_wanted(self.templates))

    @property
    def _is_as_written(self) -> bool:
        return self.whole.choice.keeps_all and self.whole.mode == "ignore" and not self.whole.is_cut_into_words

    @cached_property
    def _marked(self) -> Tokens:
        tokens = self.whole.tokens
        if self.whole.mode != "mark":
            return tokens
        return with_marks(tokens, np.repeat(self.whole.marks, tokens.codes.lengths()))

    def _kept(self, by_segment: RaggedArray) -> RaggedArray:
        return by_segment.keep(np.repeat(self._is_kept, by_segment.lengths())) if self._left_out else by_segment

    @cached_property
    def _is_kept(self) -> Bools:
        return ~_any_of(self._left_out, len(self.whole.segments))

    @cached_property
    def _left_out(self) -> dict[Exclusion, Bools]:
        """By reason, the segments whose tokens are left out."""
        if self.whole.mode != "affirmed":
            return self._left_out_text
        is_marked = self.whole.marks != UNMARKED
        is_out_already = _any_of(self._left_out_text, len(is_marked))
        return self._left_out_text | {Exclusion.NOT_AFFIRMED: is_marked & ~is_out_already}

    @cached_property
    def _left_out_text(self) -> dict[Exclusion, Bools]:
        """By reason, the segments whose text is left out."""
        whole = self.whole
        left_out = {}
        if whole.choice.sections is not None:
            left_out[Exclusion.OTHER_SECTION] = ~whole.is_in_sections
        if whole.choice.templates is not None:
            left_out[Exclusion.TEMPLATE] = whole.segments.spread(self.is_template) & whole.is_in_sections
        if whole.choice.once:
            left_out[Exclusion.COPIED] = whole.segments.spread(self.is_copy) & whole.is_in_sections
        return left_out


@lru_cache(maxsize=1)
def assertion_reader(cues: CueRules) -> AssertionReader:
    """One reader for a process, since its tables take a moment to build."""
    return AssertionReader(cues)


def _any_of(masks: dict[Exclusion, Bools], length: int) -> Bools:
    return np.logical_or.reduce([np.zeros(length, bool), *masks.values()])
