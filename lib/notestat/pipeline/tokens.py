"""From notes to tokens and a vocabulary: the steps that the commands on notes share."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame

from notestat.errors import InputError
from notestat.inputs.tables.word_lists import read_word_list
from notestat.pipeline.notes import Notes, note_flows
from notestat.runs.run import Run, flow
from notestat.runs.settings import CorpusOptions
from notestat.runs.staging import spark_stage
from notestat.spark.stages.patients import count_patients_by_word
from notestat.spark.stages.token_batches import TOKEN_BATCHES, add_up_counts, tokenize_notes
from notestat.spark.stages.vocabulary import most_frequent_stems
from notestat.spark.transfer import driver, parquet
from notestat.store.run_folder import Record
from notestat.store.stages import Stage
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules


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


@dataclass(frozen=True)
class Corpus:
    notes: Notes
    stage: Stage
    batches: DataFrame
    tallies: Counter[str]
    anchor_hits: Counter[int]
    whose: str  # for messages: "training ", "test " or ""


def add_tallies(corpora: list[Corpus], n_tokens_used: int, **left_out: int) -> Record:
    """The flow of notes and tokens. `left_out` are the cohort's notes that are in none of `corpora`."""
    tallies = sum((corpus.tallies for corpus in corpora), Counter[str]())
    return note_flows(corpora[0].notes, **left_out, empty=tallies["empty"], no_words=tallies["no_words"]) | {
        "markup": tallies["markup"],
        "tokens": flow(tallies["tokens"], outside_vocabulary=tallies["tokens"] - n_tokens_used),
    }


def tokenize_corpus(run: Run, notes: Notes, rules: TokenRules, anchor: Anchor | None = None, whose: str = "") -> Corpus:
    inputs = [notes.fingerprint, rules, anchor]
    stage = spark_stage(
        run,
        "tokens",
        f"Tokenizing the {whose}notes" if whose else "Tokenizing",
        inputs,
        lambda: tokenize_notes(notes.frame.drop("date", "day", "note_type"), rules, anchor),
        packed=True,
    )
    tallies, anchor_hits = add_up_counts(stage)
    driver.check_complete(stage, tallies["notes"], notes.n_notes, "notes")
    if not tallies["tokens"]:
        table = notes.census.notes
        raise InputError(
            f"The column {table.names['text']!r} of {table.shown} holds no words. Every {whose}note is empty, or only "
            "numbers and stop words. Name the notes' column with --text-col."
        )
    return Corpus(notes, stage, parquet.read(notes.spark, stage.folder, TOKEN_BATCHES), tallies, anchor_hits, whose)


def choose_vocabulary(run: Run, corpus: Corpus, size: int) -> pd.DataFrame:
    """`word` and `n_tokens`, most frequent first, with ties in code-point order."""
    inputs = [corpus.stage, size]
    stage = spark_stage(run, "vocabulary", "Counting words", inputs, lambda: most_frequent_stems(corpus.batches, size))
    words = driver.collect(stage, "distinct stems", "Set a --vocab-size.")
    return words[words.n_tokens > 0].sort_values(["n_tokens", "word"], ascending=[False, True], ignore_index=True)


def count_patients(run: Run, corpus: Corpus, frequent: pd.DataFrame) -> pd.DataFrame:
    """`choose_vocabulary`'s rows, each with its `n_patients`."""
    words = list(frequent.word)
    inputs = [corpus.stage, words]
    stage = spark_stage(
        run, "writers", "Counting patients", inputs, lambda: count_patients_by_word(corpus.batches, words)
    )
    return frequent.join(driver.collect(stage, "words").set_index("word"))
