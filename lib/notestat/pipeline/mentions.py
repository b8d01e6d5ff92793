"""From the notes that count to their mentions of a list's terms."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from pyspark.sql import DataFrame

from notestat.attrition import Exclusion, ExclusionCounts
from notestat.errors import InputError
from notestat.pipeline.accounts import note_attrition, text_account
from notestat.pipeline.copies import text_choice, with_templates
from notestat.pipeline.notes import Notes
from notestat.pipeline.sections import check_sections, reading_account
from notestat.pipeline.terms import ListedTerms
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.stages.mentions import COPY_RULES, WORDLESS, add_up_batches, find_in_notes, mention_rows
from notestat.spark.stages.token_batches import distinct_in
from notestat.spark.transfer import driver, parquet
from notestat.store.stages import Stage, fingerprint
from notestat.text.terms.term_list import TermList
from notestat.text.troubles import trouble_warnings

MENTIONS_FILE = "private/mentions.parquet"


@dataclass(frozen=True)
class Mentions:
    """Notes as their mentions. `by_note` has a row a note, as `find_in_notes` describes it."""

    notes: Notes
    terms: TermList
    stage: Stage
    by_note: DataFrame
    sections: tuple[str, ...]  # their names, by number
    counts: Counter[str]  # of notes and words; see `add_up_batches`
    knows_copies: bool  # whether `is_copy` tells the mentions in copied sentences, which then count
    _term_names: DataFrame = field(repr=False)

    def rows(self) -> DataFrame:
        """A row a mention, with names in the place of numbers. Lazy. The notes must have their `note_id`."""
        return mention_rows(self.by_note, self._term_names, self.sections, self.notes.groups.names)

    def attrition(self, *exclusions: ExclusionCounts) -> RunCounts:
        """What became of the notes. `exclusions` are those that earlier steps left out."""
        wordless = {Exclusion.EMPTY: 0, Exclusion.NO_WORDS: 0}
        wordless |= {reason: self.counts[reason] for reason in WORDLESS if self.counts[reason]}
        account = note_attrition(self.notes, *exclusions, wordless)
        return account | text_account(self.notes, self.counts) | reading_account(self.notes.selection)


def find_mentions(run: Run, notes: Notes, listed: ListedTerms, *, finds_copies: bool = True) -> Mentions:
    """The mentions in the text that counts.

    With `finds_copies`, those in copied sentences are told even where they count. That shuffles and tokenizes the text.
    """
    run.warn(*listed.warnings)
    terms = listed.terms
    (notes,) = with_templates(run, [notes], COPY_RULES)
    choice = text_choice(notes.selection)
    by_note = find_in_notes(notes.frame, terms, choice, finds_copies=finds_copies)
    inputs = [notes.fingerprint, by_note.columns, fingerprint(terms.table.to_pydict()), choice, finds_copies]
    stage = spark_stage(run, "mentions", "Finding mentions", inputs, lambda: by_note)

    counts = add_up_batches(stage)
    driver.check_complete(stage, counts["notes"], notes.n_notes, "notes")
    if choice.sections is not None:
        check_sections(run, notes.selection, distinct_in([stage], "batch_sections"))
    _check_words_are_left(notes, counts)
    run.warn(*trouble_warnings(notes.text_troubles), *trouble_warnings(counts))

    names = terms.table.select(["concept", "term"]).to_pandas().assign(number=np.arange(len(terms), dtype=np.int32))
    return Mentions(
        notes=notes,
        terms=terms,
        stage=stage,
        by_note=parquet.read_like(by_note, stage.folder),
        sections=choice.cues.sections,
        counts=counts,
        knows_copies=finds_copies and not choice.once,
        _term_names=hand_to_spark(run, notes.spark, names)[0],
    )


def write_mentions(run: Run, mentions: Mentions) -> None:
    """Have Spark write `MENTIONS_FILE`. It can have too many rows for the driver."""
    with run.progress.step("Writing mentions"):
        parquet.write(mentions.rows(), run.writer.place_for(MENTIONS_FILE))


def _check_words_are_left(notes: Notes, counts: Counter[str]) -> None:
    if not counts["words_read"]:
        raise InputError(
            f"The column {notes.table.names['text']!r} of {notes.table.shown} holds no words. There is nothing to "
            "search. Name the notes' column with --text-col."
        )
    if not counts["words"]:
        raise InputError(
            "Every word of the notes is in a template, or in a section that is left out. There is nothing to search. "
            "Raise --templates, or choose other sections."
        )
