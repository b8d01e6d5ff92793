"""From a user's notes to tokens and a vocabulary: the steps that the commands on notes share."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame, SparkSession

from notestat.errors import InputError
from notestat.inputs.census import Census
from notestat.inputs.cohort import select_cohort
from notestat.inputs.notes import open_notes, select_notes
from notestat.inputs.sources import stage_table
from notestat.inputs.table import Table
from notestat.inputs.word_lists import read_word_list
from notestat.spark import driver, parquet
from notestat.spark.blocks import BLOCKS, add_up_tallies, tokenize_notes
from notestat.spark.census import take_census, with_groups
from notestat.spark.session import get_session, running_session
from notestat.spark.vocabulary import most_frequent_stems
from notestat.store.location import Location
from notestat.store.run_folder import Record
from notestat.store.stages import Stage, Tallies
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules
from notestat.workflows.options import CorpusOptions
from notestat.workflows.runs import Run, flow


def open_notes_of(settings: CorpusOptions) -> Table:
    return open_notes(
        settings.notes, **settings.model_dump(include={"patient_col", "text_col", "note_col", "encoding"})
    )


def token_rules(settings: CorpusOptions) -> TokenRules:
    stop_words = None
    if settings.stop_words:
        listed = " ".join(read_word_list(settings.stop_words, role="stop list", encoding=settings.encoding))
        stop_words = frozenset(unicodedata.normalize("NFC", listed).lower().replace("’", "'").split())
    rules = TokenRules(settings.tokenizer, settings.stem, settings.language, stop_words, settings.within_sentences)
    if settings.exclude_words:
        return rules.excluding(
            read_word_list(settings.exclude_words, role="words to exclude", encoding=settings.encoding)
        )
    return rules


def locations(*tables: Table | None) -> list[Location]:
    return [table.location for table in tables if table and table.location]


def spark_stage(
    run: Run, name: str, title: str, inputs: object, frame: Callable[[], DataFrame], *, packed: bool = False
) -> Stage:
    return run.stages.make(name, title, inputs, lambda folder: parquet.write(frame(), folder, packed=packed))


@dataclass(frozen=True)
class Notes:
    """Checked notes with their groups, in Spark."""

    spark: SparkSession
    frame: DataFrame
    fingerprint: object
    census: Census
    skipped_lines: dict[str, Tallies]


def load_notes(
    run: Run, master: str | None, notes: Table, cohort: Table | None = None, *, with_note_ids: bool = False
) -> Notes:
    number_as = "note_id" if with_note_ids and "note_id" not in notes.names else None
    staged = {"notes": stage_table(notes, run.stages, "notes", number_as=number_as)}
    if cohort:
        staged["cohort"] = stage_table(cohort, run.stages, "cohort")
    brought = notes.session or (cohort.session if cohort else None)
    if not (brought or running_session()):
        run.progress.say("Starting Spark")
    spark = get_session(master, brought)

    note_frame = select_notes(staged["notes"].frame(spark), notes, with_note_ids=with_note_ids)
    cohort_frame = select_cohort(staged["cohort"].frame(spark), cohort) if cohort else None
    fingerprints = [notes.fingerprint, cohort and cohort.fingerprint]
    stage = spark_stage(run, "census", "Checking the ids", fingerprints, lambda: take_census(note_frame, cohort_frame))
    census = Census(driver.collect(stage, "kinds of patient"), notes, cohort)
    census.check_ids()
    skipped = {role: table.skipped_lines for role, table in staged.items() if table.skipped_lines}
    return Notes(spark, with_groups(note_frame, cohort_frame), [*fingerprints, with_note_ids], census, skipped)


@dataclass(frozen=True)
class Corpus:
    notes: Notes
    stage: Stage
    blocks: DataFrame
    tallies: Counter[str]
    anchor_hits: Counter[int]

    def counts(self, n_tokens_used: int) -> Record:
        census, tallies = self.notes.census, self.tallies
        n_read = census.count("notes")
        outside = {"not_in_cohort": n_read - tallies["notes"]} if census.cohort else {}
        return {
            "notes": flow(n_read, **outside, empty=tallies["empty"], no_words=tallies["no_words"]),
            "tokens": flow(tallies["tokens"], outside_vocabulary=tallies["tokens"] - n_tokens_used),
            "skipped_lines": self.notes.skipped_lines,
        }


def tokenize_corpus(run: Run, notes: Notes, rules: TokenRules, anchor: Anchor | None = None) -> Corpus:
    inputs = [notes.fingerprint, rules, anchor]
    stage = spark_stage(
        run, "tokens", "Tokenizing", inputs, lambda: tokenize_notes(notes.frame, rules, anchor), packed=True
    )
    tallies, anchor_hits = add_up_tallies(stage)
    driver.check_complete(stage, tallies["notes"], notes.census.count("notes", "group >= 0"), "notes")
    if not tallies["tokens"]:
        table = notes.census.notes
        raise InputError(
            f"The column {table.names['text']!r} of {table.shown} holds no words. Every note is empty, or only "
            "numbers and stop words. Name the notes' column with --text-col."
        )
    return Corpus(notes, stage, parquet.read(notes.spark, stage.folder, BLOCKS), tallies, anchor_hits)


def choose_vocabulary(run: Run, corpus: Corpus, size: int) -> pd.DataFrame:
    """`word` and `n_tokens`, most frequent first, with ties in code-point order."""
    inputs = [corpus.stage, size]
    stage = spark_stage(run, "vocabulary", "Counting words", inputs, lambda: most_frequent_stems(corpus.blocks, size))
    words = driver.collect(stage, "distinct stems", "Set a --vocab-size.")
    return words[words.n_tokens > 0].sort_values(["n_tokens", "word"], ascending=[False, True], ignore_index=True)
