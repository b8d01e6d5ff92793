"""From notes to tokens and a vocabulary."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame

from notestat.attrition import Exclusion, ExclusionCounts, attrition
from notestat.disclosure import MinCellSize
from notestat.errors import InputError
from notestat.inputs.tables.word_lists import read_word_list
from notestat.pipeline.accounts import note_attrition, text_account
from notestat.pipeline.copies import text_choice, with_templates
from notestat.pipeline.notes import Notes
from notestat.pipeline.sections import check_sections, reading_account, warn_of_language
from notestat.pipeline.shares import SampledNotes, marked_for_sample, repeated_text
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.runs.settings import CorpusOptions
from notestat.runs.staging import spark_stage
from notestat.spark.stages.patients import count_patients_by_word
from notestat.spark.stages.token_batches import (
    TOKEN_BATCHES,
    WORDLESS,
    add_up_counts,
    count_unmatched_exclusions,
    distinct_in,
    tokenize_notes,
)
from notestat.spark.stages.vocabulary import most_frequent_stems
from notestat.spark.transfer import driver, parquet
from notestat.store.stages import Stage
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules
from notestat.text.troubles import trouble_warnings


@dataclass(frozen=True)
class Corpus:
    """Notes as tokens."""

    notes: Notes
    rules: TokenRules
    stage: Stage
    batches: DataFrame
    counts: Counter[str]  # of `notes`, of the `tokens` that count, and of those left out; see `add_up_counts`
    anchor_hits: Counter[int]  # by the place of the anchor's term
    whose: str  # for messages: "training ", "test " or ""
    min_cell_size: MinCellSize


def token_rules(settings: CorpusOptions) -> TokenRules:
    stop_words = None
    if settings.stop_words:
        listed = " ".join(read_word_list(settings.stop_words, role="stop list"))
        as_in_notes = unicodedata.normalize("NFC", listed).lower().replace("’", "'")
        stop_words = frozenset(as_in_notes.split())
    rules = TokenRules(
        preset=settings.tokenizer,
        stem=settings.stem,
        language=settings.language,
        stop_words=stop_words,
        within_sentences=settings.within_sentences,
        assertions=settings.assertions,
    )
    if not settings.exclude_words:
        return rules
    return rules.excluding(read_word_list(settings.exclude_words, role="words to exclude"))


def tokenize_corpus(
    run: Run,
    notes: Notes,
    rules: TokenRules,
    anchor: Anchor | None = None,
    whose: str = "",
    *,
    counts_affirmed: bool = False,
    has_use_for_cues: bool = False,
) -> Corpus:
    """The tokens of the text that counts. Templates that the selection does not name are found among `notes`.

    With `counts_affirmed`, each note's ids in the token batches have `n_affirmed`, its affirmed anchors.
    `has_use_for_cues` says that the run reads assertions elsewhere.
    """
    (notes,) = with_templates(run, [notes], rules)
    choice = text_choice(notes.selection)
    stage = spark_stage(
        run,
        "tokens",
        f"Tokenizing the {whose}notes" if whose else "Tokenizing",
        [notes.fingerprint, rules, anchor, choice, counts_affirmed],
        lambda: tokenize_notes(marked_for_sample(notes), rules, anchor, choice, counts_affirmed=counts_affirmed),
        packed=True,
    )
    counts, anchor_hits = add_up_counts(stage)
    driver.check_complete(stage, counts["notes"], notes.n_notes, "notes")
    if choice.sections is not None:
        check_sections(run, notes.selection, distinct_in([stage], "sections"), whose)
    if not counts["tokens"]:
        raise _nothing_left(notes, counts, whose)
    if choice.sections is not None or rules.assertions != "ignore" or counts_affirmed or has_use_for_cues:
        warn_of_language(run, notes.selection, rules.language)
    else:
        run.warn_unused("cues", because="this run reads no assertions and chooses no sections")
    run.warn(*trouble_warnings(notes.text_troubles), *trouble_warnings(counts, whose))
    batches = parquet.read(notes.spark, stage.folder, TOKEN_BATCHES)
    return Corpus(notes, rules, stage, batches, counts, anchor_hits, whose, run.settings.min_cell_size)


def _nothing_left(notes: Notes, counts: Counter[str], whose: str) -> InputError:
    """The error for notes with no token that counts. It names the step that took the last ones."""
    facts_and_fixes = {
        Exclusion.NOT_AFFIRMED: ("negated, uncertain, hypothetical or of the family", "Pass --assertions mark."),
        Exclusion.TEMPLATE: ("in a template", "Raise --templates, or pass --templates 0."),
        Exclusion.OTHER_SECTION: ("in a section that is left out", "Choose others: inspect lists the common ones."),
    }
    for reason, (fact, fix) in facts_and_fixes.items():
        if counts[reason]:
            return InputError(f"Every word of the {whose}notes is {fact}. Nothing is left to analyse. {fix}")
    return InputError(
        f"The column {notes.table.names['text']!r} of {notes.table.shown} holds no words. Every {whose}note is "
        "empty, or only numbers and stop words. Name the notes' column with --text-col."
    )


def choose_vocabulary(run: Run, corpus: Corpus, size: int) -> pd.DataFrame:
    """`word` and `n_tokens` of the `size` most frequent, in that order, with ties in code-point order."""
    inputs = [corpus.stage, size]
    stage = spark_stage(run, "vocabulary", "Counting words", inputs, lambda: most_frequent_stems(corpus.batches, size))
    words = driver.collect(stage, "distinct stems", "Set a --vocab-size.")
    occurring = words[words.n_tokens > 0]
    return occurring.sort_values(["n_tokens", "word"], ascending=[False, True], ignore_index=True)


def count_patients(run: Run, corpus: Corpus, frequent: pd.DataFrame) -> pd.DataFrame:
    """`choose_vocabulary`'s rows, each with the `n_patients` whose notes contain it."""
    words = list(frequent.word)
    inputs = [corpus.stage, words]
    stage = spark_stage(
        run, "patients", "Counting patients", inputs, lambda: count_patients_by_word(corpus.batches, words)
    )
    return frequent.join(driver.collect(stage, "words").set_index("word"))


def token_attrition(corpora: Sequence[Corpus], n_tokens_used: int, *exclusions: ExclusionCounts) -> RunCounts:
    """What became of the notes and their tokens. `corpora` are parts of one set of notes.

    `exclusions` are the notes that counted, and are in none of `corpora`.
    """
    totals = sum((corpus.counts for corpus in corpora), Counter[str]())
    without_tokens = {Exclusion.EMPTY: 0, Exclusion.NO_WORDS: 0}
    without_tokens |= {reason: totals[reason] for reason in WORDLESS if totals[reason]}
    account = note_attrition(corpora[0].notes, *exclusions, without_tokens)
    account |= text_account(corpora[0].notes, totals)
    return account | word_use(corpora, n_tokens_used)


def word_use(corpora: Sequence[Corpus], n_tokens_used: int) -> RunCounts:
    """What became of the tokens of all `corpora`, and how many of them are copied or template."""
    totals = sum((corpus.counts for corpus in corpora), Counter[str]())
    selection = corpora[0].notes.selection
    assertions = corpora[0].rules.assertions
    is_chosen = {
        Exclusion.OTHER_SECTION: bool(selection.sections or selection.skip_sections),
        Exclusion.TEMPLATE: bool(selection.templates),
        Exclusion.COPIED: selection.copies == "once",
        Exclusion.NOT_AFFIRMED: assertions == "affirmed",
    }
    left_out = {reason: totals[reason] for reason in is_chosen if is_chosen[reason]}
    n_read = totals["tokens"] + sum(left_out.values())
    left_out[Exclusion.OUTSIDE_VOCABULARY] = totals["tokens"] - n_tokens_used

    parts = [SampledNotes(corpus.notes, corpus.stage) for corpus in corpora]
    repeated = repeated_text(parts, corpora[0].min_cell_size, is_training=corpora[0].whose == "training ")
    account = RunCounts(tokens=attrition(n_read, left_out), repeated_text=repeated)
    return account | reading_account(selection, assertions, totals["marked"]) | excluded_word_attrition(corpora)


def excluded_word_attrition(corpora: Sequence[Corpus]) -> RunCounts:
    """How many entries --exclude-words has, and how many of them matched no word. Empty where there is no list."""
    rules = corpora[0].rules
    if not rules.n_excluded_entries:
        return RunCounts()
    n_unmatched = count_unmatched_exclusions([corpus.stage for corpus in corpora], rules)
    return RunCounts(excluded_words=attrition(rules.n_excluded_entries, {Exclusion.NO_MATCH: n_unmatched}))
