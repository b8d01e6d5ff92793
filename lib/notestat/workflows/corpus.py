"""From a user's notes to tokens and a vocabulary: the steps that the commands on notes share."""

import unicodedata
from collections import Counter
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
from notestat.spark.patients import count_patients_by_word
from notestat.spark.session import get_session, running_session
from notestat.spark.vocabulary import most_frequent_stems
from notestat.store.location import Location
from notestat.store.run_folder import Record
from notestat.store.stages import Stage, Tallies
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules
from notestat.workflows.options import CorpusOptions, LabelOptions, NotesOptions
from notestat.workflows.runs import Run, flow
from notestat.workflows.staging import spark_stage


def open_notes_of(settings: NotesOptions, date_fix: str | None = None) -> Table:
    choices = settings.model_dump(include={"patient_col", "text_col", "note_col", "date_col", "encoding"})
    return open_notes(settings.notes, **choices, date_fix=date_fix)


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


@dataclass(frozen=True)
class Notes:
    """Checked notes with their groups, in Spark."""

    spark: SparkSession
    frame: DataFrame
    n_notes: int
    fingerprint: object
    census: Census
    cohort_frame: DataFrame | None
    skipped_lines: dict[str, Tallies]


def load_notes(
    run: Run, settings: NotesOptions, notes: Table, cohort: Table | None = None, *, with_note_ids: bool = False
) -> Notes:
    number_as = "note_id" if with_note_ids and "note_id" not in notes.names else None
    staged = {"notes": stage_table(notes, run.stages, "notes", number_as=number_as)}
    if cohort:
        staged["cohort"] = stage_table(cohort, run.stages, "cohort")
    brought = notes.session or (cohort.session if cohort else None)
    if not (brought or running_session()):
        run.progress.say("Starting Spark")
    spark = get_session(settings.master, brought)

    note_frame = select_notes(staged["notes"].frame(spark), notes, with_note_ids=with_note_ids)
    cohort_frame = select_cohort(staged["cohort"].frame(spark), cohort) if cohort else None
    fingerprints = [notes.fingerprint, cohort and cohort.fingerprint]
    stage = spark_stage(run, "census", "Checking the ids", fingerprints, lambda: take_census(note_frame, cohort_frame))
    case_label = settings.case_label if isinstance(settings, LabelOptions) else None
    census = Census(driver.collect(stage, "kinds of patient"), notes, cohort).checked(case_label)
    labels = cohort_frame.dropDuplicates(["patient_id"]) if cohort_frame and census.n_repeated_rows else cohort_frame
    skipped = {role: table.skipped_lines for role, table in staged.items() if table.skipped_lines}
    frame, n_notes = with_groups(note_frame, labels, census.groups), census.count("notes", "group >= 0")
    return Notes(spark, frame, n_notes, [*fingerprints, with_note_ids, census.groups], census, cohort_frame, skipped)


def patient_flows(notes: Notes, **left_out: int) -> Record:
    """`left_out` are those of the patients who have notes and are in the cohort."""
    census = notes.census
    n_with_notes = census.count("patients", "notes > 0")
    if census.cohort is None:
        return {"patients": flow(n_with_notes, **left_out)}
    n_without = census.count("patients", "notes == 0")
    return {
        "patients": flow(n_with_notes, not_in_cohort=census.count("patients", "cohort_rows == 0"), **left_out),
        "cohort": flow(census.count("cohort_rows"), repeated=census.n_repeated_rows, no_notes=n_without, **left_out),
    }


@dataclass(frozen=True)
class Corpus:
    notes: Notes
    stage: Stage
    blocks: DataFrame
    tallies: Counter[str]
    anchor_hits: Counter[int]
    whose: str  # for messages: "training ", "test " or ""


def add_tallies(corpora: list[Corpus], n_tokens_used: int, **left_out: int) -> Record:
    """The flow of notes and tokens. `left_out` are the cohort's notes that are in none of `corpora`."""
    notes, tallies = corpora[0].notes, sum((corpus.tallies for corpus in corpora), Counter[str]())
    census = notes.census
    outside = {"not_in_cohort": census.count("notes", "cohort_rows == 0")} if census.cohort else {}
    wordless = {reason: tallies[reason] for reason in ("empty", "no_words")}
    return {
        "notes": flow(census.count("notes"), **outside, **left_out, **wordless),
        "tokens": flow(tallies["tokens"], outside_vocabulary=tallies["tokens"] - n_tokens_used),
        "skipped_lines": notes.skipped_lines,
    }


def tokenize_corpus(run: Run, notes: Notes, rules: TokenRules, anchor: Anchor | None = None, whose: str = "") -> Corpus:
    inputs = [notes.fingerprint, rules, anchor]
    stage = spark_stage(
        run,
        "tokens",
        f"Tokenizing the {whose}notes" if whose else "Tokenizing",
        inputs,
        lambda: tokenize_notes(notes.frame, rules, anchor),
        packed=True,
    )
    tallies, anchor_hits = add_up_tallies(stage)
    driver.check_complete(stage, tallies["notes"], notes.n_notes, "notes")
    if not tallies["tokens"]:
        table = notes.census.notes
        raise InputError(
            f"The column {table.names['text']!r} of {table.shown} holds no words. Every {whose}note is empty, or only "
            "numbers and stop words. Name the notes' column with --text-col."
        )
    return Corpus(notes, stage, parquet.read(notes.spark, stage.folder, BLOCKS), tallies, anchor_hits, whose)


def choose_vocabulary(run: Run, corpus: Corpus, size: int) -> pd.DataFrame:
    """`word` and `n_tokens`, most frequent first, with ties in code-point order."""
    inputs = [corpus.stage, size]
    stage = spark_stage(run, "vocabulary", "Counting words", inputs, lambda: most_frequent_stems(corpus.blocks, size))
    words = driver.collect(stage, "distinct stems", "Set a --vocab-size.")
    return words[words.n_tokens > 0].sort_values(["n_tokens", "word"], ascending=[False, True], ignore_index=True)


def count_writers(run: Run, corpus: Corpus, frequent: pd.DataFrame) -> pd.DataFrame:
    """`choose_vocabulary`'s rows, each with its `n_patients`."""
    words = list(frequent.word)
    inputs = [corpus.stage, words]
    stage = spark_stage(
        run, "writers", "Counting patients", inputs, lambda: count_patients_by_word(corpus.blocks, words)
    )
    return frequent.join(driver.collect(stage, "words").set_index("word"))
