"""The words and phrases that get a vector."""

from dataclasses import dataclass, replace

import pandas as pd

from notestat.attrition import Attrition, Exclusion, attrition
from notestat.commands.embed.settings import EmbedSettings
from notestat.errors import InputError, plural
from notestat.pipeline import tokens
from notestat.pipeline.tokens import Corpus
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import VOCABULARY_COLUMNS
from notestat.spark.stages.phrases import bound_pairs, with_phrases
from notestat.spark.transfer import driver
from notestat.store.stages import fingerprint
from notestat.text.marks import split_mark
from notestat.text.phrases import JOINER, Phrases
from notestat.text.stop_words import NEGATIONS

_MIN_WORDS = 2
_N_ROUNDS = 2  # each joins two entries, so a phrase has up to four words


@dataclass(frozen=True)
class Vocabulary:
    corpus: Corpus  # in which each phrase is one token
    entries: pd.DataFrame  # of `VOCABULARY_COLUMNS`, the most frequent first
    attrition: Attrition  # why the others get no vector

    @property
    def phrases(self) -> Phrases:
        return Phrases.among(self.entries.word)

    @property
    def n_tokens(self) -> int:
        """Of the notes' own, so that a phrase counts for each of its words."""
        return int((self.entries.n_tokens * (1 + self.entries.word.str.count(JOINER))).sum())


def choose_entries(run: Run, settings: EmbedSettings, corpus: Corpus) -> Vocabulary:
    """A phrase that fails the bounds of a word, as a patient's name does, is taken apart again."""
    phrases = _find_phrases(run, settings, corpus) if settings.phrases else Phrases()
    vocabulary = _bounded(run, settings, _merged(corpus, phrases))
    while len(vocabulary.phrases.entries) < len(phrases.entries):
        phrases = vocabulary.phrases
        vocabulary = _bounded(run, settings, _merged(corpus, phrases))
    _check_enough_words(settings, len(vocabulary.entries))
    return vocabulary


def _find_phrases(run: Run, settings: EmbedSettings, corpus: Corpus) -> Phrases:
    found: set[str] = set()
    for _ in range(_N_ROUNDS):
        new = _bound_entries(run, settings, _merged(corpus, Phrases(tuple(sorted(found)))))
        if not new:
            break
        found |= new
    return Phrases(tuple(sorted(found)))


def _bound_entries(run: Run, settings: EmbedSettings, corpus: Corpus) -> set[str]:
    """Each two entries that belong together, joined."""
    counted = tokens.choose_vocabulary(run, corpus, 0)
    bounds = {
        "n_tokens": int(counted.n_tokens.sum()),
        "min_count": max(settings.min_count, settings.min_patients),
    }
    # A negation stays a word, or "no fever" would take occurrences from "fever" and be found by no search for it.
    is_negation = counted.word.map(lambda word: split_mark(word)[1] in NEGATIONS)
    frequent = counted[(counted.n_tokens >= bounds["min_count"]) & ~is_negation]
    if frequent.empty:
        return set()
    entries = list(frequent.word)
    threshold = settings.phrase_threshold
    pairs = bound_pairs(corpus.batches, entries, frequent.n_tokens.to_numpy(), **bounds, threshold=threshold)
    stage = spark_stage(run, "phrases", "Finding phrases", [corpus.stage, bounds, threshold], lambda: pairs)
    found = driver.collect(stage, "phrases", "Raise --phrase-threshold or --min-count.")
    halves = [(entries[first], entries[second]) for first, second in zip(found["first"], found["second"], strict=True)]
    return {first + JOINER + second for first, second in halves if split_mark(first)[0] == split_mark(second)[0]}


def _merged(corpus: Corpus, phrases: Phrases) -> Corpus:
    if not phrases:
        return corpus
    stage = replace(corpus.stage, fingerprint=fingerprint([corpus.stage, sorted(phrases.entries)]))
    return replace(corpus, stage=stage, batches=with_phrases(corpus.batches, phrases))


def _bounded(run: Run, settings: EmbedSettings, corpus: Corpus) -> Vocabulary:
    counted = tokens.choose_vocabulary(run, corpus, settings.vocab_size)
    frequent = counted[counted.n_tokens >= settings.min_count]
    shareable = frequent.assign(n_patients=0)
    if len(frequent):
        shareable = settings.min_cell_size.shareable_rows(tokens.count_patients(run, corpus, frequent))
    exclusions = {
        Exclusion.UNDER_MIN_COUNT: len(counted) - len(frequent),
        Exclusion.UNDER_MIN_PATIENTS: len(frequent) - len(shareable),
    }
    return Vocabulary(corpus, shareable[VOCABULARY_COLUMNS].reset_index(drop=True), attrition(len(counted), exclusions))


def _check_enough_words(settings: EmbedSettings, n_words: int) -> None:
    min_words = settings.dim + 1 if settings.method == "ppmi-svd" else _MIN_WORDS
    if n_words >= min_words:
        return
    options = "--min-count or --min-patients"
    if min_words > _MIN_WORDS:
        options = f"--dim, {options}"
    raise InputError(
        f"{plural(n_words, 'word is', 'words are')} in the vocabulary: a word must occur {settings.min_count} times, "
        f"and in the notes of {settings.min_patients} patients. {settings.method} needs {min_words} or more. "
        f"Add notes, or lower {options}."
    )
