"""From notes to records, and their words or text on the driver."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

import pandas as pd

from notestat.coding.labels import RECORD_KEYS, SPLITS, LabelledRecords
from notestat.coding.words import Vocabularies
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.note_selection import NoteSelection
from notestat.pipeline.copies import text_choice
from notestat.pipeline.dates import with_days
from notestat.pipeline.notes import Notes, load_notes
from notestat.pipeline.tokens import Corpus
from notestat.runs.run import Run
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.stages.records import sorted_sentences, sorted_texts, sorted_tokens, with_records
from notestat.spark.transfer import driver
from notestat.store.stages import Stage
from notestat.text.tokenizer import TokenRules

Content = TypeVar("Content")

_CHARACTERS_PER_WORD = 30  # far above the mean, so that the cut falls on words


def load_records(run: Run, settings: CodeSettings, sources: Sources, training: NoteSelection | None = None) -> Notes:
    """The notes that count, each with its `record_id` and its `order` in that record. `training` is a saved model's."""
    notes = load_notes(
        run,
        settings,
        sources.notes,
        training=training,
        with_note_ids=True,
        other_tables=list(sources.code_tables.values()),
    )
    if sources.unit == "patient":
        run.warn_unused("encounter_col", because="a record is all of a patient's notes")
    elif notes.selection.copies == "once":
        run.warn(
            f"With --copies once, each {sources.unit} lacks the sentences that the patient's earlier ones have, though "
            "its codes may rest on them."
        )
    frame = notes.frame
    if sources.unit != "note" and "date" in sources.notes.names:
        frame = with_days(run, frame, sources.notes, settings.date_order, notes.fingerprint)
    return replace(notes, frame=with_records(frame, sources.unit), fingerprint=[notes.fingerprint, sources.unit])


def notes_of(run: Run, notes: Notes, records: pd.DataFrame) -> Notes:
    """The notes of some of `LabelledRecords.records`."""
    ids, ids_stage = hand_to_spark(run, notes.spark, records.index.to_frame())
    frame = notes.frame.drop("codes", "split").join(ids, RECORD_KEYS)
    return replace(notes, frame=frame, n_notes=int(records.n_notes.sum()), fingerprint=[notes.fingerprint, ids_stage])


def stage_tokens(run: Run, corpus: Corpus, vocabularies: Vocabularies) -> Stage:
    """The notes as places in the `vocabularies`, in the order of their records."""
    title = f"Gathering the {corpus.whose}records"
    inputs = [corpus.stage, vocabularies]
    return spark_stage(run, "gathered", title, inputs, lambda: sorted_tokens(corpus.batches, vocabularies))


def stage_sentences(run: Run, notes: Notes, rules: TokenRules, vocabularies: Vocabularies) -> Stage:
    """The notes sentence by sentence, as text and as tokens, in the order of their records."""
    choice = text_choice(notes.selection)
    inputs = [notes.fingerprint, rules, choice, vocabularies]
    return spark_stage(
        run,
        "sentences",
        "Gathering the sentences",
        inputs,
        lambda: sorted_sentences(notes.frame, vocabularies, rules, choice),
    )


def stage_texts(run: Run, corpus: Corpus, max_tokens: int) -> Stage:
    """The raw text of the sentences that count, in the order of their records."""
    title = f"Gathering the {corpus.whose}texts"
    inputs = [corpus.stage, max_tokens]
    n_characters = _CHARACTERS_PER_WORD * max_tokens
    choice = text_choice(corpus.notes.selection)
    frame = corpus.notes.frame
    return spark_stage(run, "texts", title, inputs, lambda: sorted_texts(frame, n_characters, corpus.rules, choice))


def collect_by_split(
    labelled: LabelledRecords,
    stages: list[Stage],
    stream: Callable[[Stage], Iterator[tuple[pd.DataFrame, list[Content]]]],
) -> dict[str, list[Content]]:
    """Each record's words or text, by split, in the order of `labelled.records`."""
    contents: list[Any] = [None] * len(labelled.records)
    for stage in stages:
        for ids, batch in stream(stage):
            rows = labelled.records.index.get_indexer(pd.MultiIndex.from_frame(ids))
            for row, content in zip(rows, batch, strict=True):
                contents[row] = content
    n_collected = sum(content is not None for content in contents)
    driver.check_complete(stages[-1], n_collected, len(contents), "records")
    return {split: list(compress(contents, labelled.is_in(split))) for split in SPLITS}
