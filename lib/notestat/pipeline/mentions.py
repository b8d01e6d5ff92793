"""From the notes that count to their mentions of a list's terms."""

from collections import Counter
from dataclasses import dataclass

import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.attrition import Exclusion, ExclusionCounts
from notestat.errors import InputError
from notestat.pipeline.accounts import note_attrition, text_account
from notestat.pipeline.copies import text_choice, with_templates
from notestat.pipeline.notes import Notes
from notestat.pipeline.sections import check_sections, reading_account
from notestat.pipeline.terms import ListedTerms
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.stages.mention_rows import MENTION_ROWS, NOTE_COLUMNS, MentionNames
from notestat.spark.stages.mentions import COPY_RULES, WORDLESS, add_up_batches, find_in_notes
from notestat.spark.stages.token_batches import distinct_in
from notestat.spark.transfer import driver, parquet
from notestat.store.stages import Stage, fingerprint
from notestat.text.terms.term_list import TermList
from notestat.text.troubles import trouble_warnings

MENTIONS_FILE = "private/mentions.parquet"

_NOTES_AT_ONCE = 10_000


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

    def attrition(self, *exclusions: ExclusionCounts) -> RunCounts:
        """What became of the notes. `exclusions` are those that earlier steps left out."""
        wordless = {Exclusion.EMPTY: 0, Exclusion.NO_WORDS: 0}
        wordless |= {reason: self.counts[reason] for reason in WORDLESS if self.counts[reason]}
        account = note_attrition(self.notes, *exclusions, wordless)
        return account | text_account(self.notes, self.counts) | reading_account(self.notes.selection)


def find_mentions(run: Run, notes: Notes, listed: ListedTerms, *, finds_copies: bool, lists_mentions: bool) -> Mentions:
    """The mentions in the text that counts.

    With `finds_copies`, those in copied sentences are told even where they count. That shuffles and tokenizes the text.
    `lists_mentions` is as in `find_in_notes`.
    """
    run.warn(*listed.warnings)
    terms = listed.terms
    (notes,) = with_templates(run, [notes], COPY_RULES)
    choice = text_choice(notes.selection)
    by_note = find_in_notes(notes.frame, terms, choice, finds_copies=finds_copies, lists_mentions=lists_mentions)
    inputs = [notes.fingerprint, by_note.columns, fingerprint(terms.table.to_pydict()), choice, finds_copies]
    stage = spark_stage(run, "mentions", "Finding mentions", inputs, lambda: by_note)

    counts = add_up_batches(stage)
    driver.check_complete(stage, counts["notes"], notes.n_notes, "notes")
    if choice.sections is not None:
        check_sections(run, notes.selection, distinct_in([stage], "batch_sections"))
    _check_words_are_left(notes, counts)
    run.warn(*trouble_warnings(notes.text_troubles), *trouble_warnings(counts))

    return Mentions(
        notes=notes,
        terms=terms,
        stage=stage,
        by_note=parquet.read_like(by_note, stage.folder),
        sections=choice.cues.sections,
        counts=counts,
        knows_copies=finds_copies and not choice.once,
    )


def write_mentions(run: Run, mentions: Mentions) -> None:
    """Write `MENTIONS_FILE`, as a stream. Arrow does that several times as fast as Spark, and into one file."""
    table = mentions.notes.table
    if "note_id" not in table.names and not table.batches:
        run.warn(
            f"{table.shown} has no note ids, and Spark's rows have no order. So the note_id in {MENTIONS_FILE} tells "
            "notes apart, but leads back to none. Name the column of the ids with --note-col."
        )
    with_mentions = mentions.by_note.where(F.octet_length("found") > 0).select(NOTE_COLUMNS)
    stage = spark_stage(run, "found", "Gathering the mentions", mentions.stage, lambda: with_mentions, packed=True)
    names = MentionNames.of(mentions.terms, mentions.sections, mentions.notes.groups.names)
    with (
        run.progress.step("Writing mentions"),
        run.writer.place_for(MENTIONS_FILE).create() as file,
        pq.ParquetWriter(file, MENTION_ROWS, write_statistics=False) as writer,
    ):
        for notes in driver.stream(stage, NOTE_COLUMNS, rows=_NOTES_AT_ONCE):
            writer.write_table(names.rows(notes))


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
