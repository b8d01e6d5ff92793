"""The one pass over the text. Its result is a row for each batch of notes: a token batch, with its own word list."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from notestat.schema import BREAK
from notestat.spark.stages.copies import GIVEN_ID, map_chosen_sentences
from notestat.spark.stages.plain_text import TEXT_COUNTS, PlainNotes, map_plain_notes, worker_tokenizer
from notestat.spark.stages.sentence_sample import SAMPLE_CELLS, sample_cells
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import map_batches
from notestat.spark.transfer.packing import one_row, unpack
from notestat.store.stages import Stage
from notestat.text.anchors import Anchor
from notestat.text.copies import ChosenSentences, SentenceChoice
from notestat.text.tokenizer import TokenRules
from notestat.text.tokens import RaggedArray, Tokens

# `tokens` are those that count, and `copied` and `template` the others. Notes with `nothing_new` had only those.
_COUNTS = ["notes", "empty", "no_words", "nothing_new", *TEXT_COUNTS, "tokens", "copied", "template"]
TOKEN_BATCHES = pa.schema(
    {
        "ids": pa.binary(),
        "words": pa.binary(),
        "codes": pa.binary(),
        **dict.fromkeys(_COUNTS, pa.int64()),
        "anchor_hits": pa.list_(pa.int64()),
        "excluded_stems": pa.list_(pa.string()),
        **SAMPLE_CELLS,
    }
)
_CODES = pa.schema({"code": pa.int32()})


@dataclass(frozen=True)
class TokenBatch:
    ids: pa.Table  # a row a note: the notes' columns other than the text
    words: pa.Table  # spelling, stem, n_tokens
    codes: RaggedArray  # rows of `words`

    def codes_in(self, vocabulary: pa.Array) -> RaggedArray:
        """The tokens as places in `vocabulary`. Other words are removed, so those on either side become neighbours."""
        places = pc.index_in(self.words["stem"], vocabulary).fill_null(-1)
        return self.codes.recode(places.to_numpy())


def tokenize_notes(notes: DataFrame, rules: TokenRules, anchor: Anchor | None, choice: SentenceChoice) -> DataFrame:
    """A row of `TOKEN_BATCHES` for each batch of `notes`, which `mark_sample` has marked. Lazy."""

    def tokenize(plain: PlainNotes, chosen: ChosenSentences | None = None) -> Iterator[pa.Table]:
        tokens = chosen.tokens if chosen else worker_tokenizer(rules).read_notes(plain.texts)
        anchor_hits: list[int] = []
        if anchor:
            tokens, anchor_hits = anchor.merge(tokens)
        yield one_row(
            **_as_cells(plain.ids.drop_columns("sampled"), tokens),
            **_count(plain, tokens, chosen),
            anchor_hits=anchor_hits,
            excluded_stems=sorted(tokens.excluded_stems),
            **sample_cells(plain, rules),
        )

    if choice.keeps_all:
        return map_plain_notes(notes.drop("day", GIVEN_ID), tokenize, TOKEN_BATCHES)
    return map_chosen_sentences(notes, rules, choice, tokenize, TOKEN_BATCHES)


def map_token_batches(
    token_batches: DataFrame, kernel: Callable[[TokenBatch], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """The rows that `kernel` gives for each token batch. Lazy."""

    def run_on_each(rows: pa.Table) -> Iterator[pa.Table]:
        for ids, words, codes in zip(rows["ids"], rows["words"], rows["codes"], strict=True):
            yield from kernel(_from_cells(ids, words, codes))

    return map_batches(token_batches.select("ids", "words", "codes"), run_on_each, schema)


def add_up_counts(stage: Stage) -> tuple[Counter[str], Counter[int]]:
    """The totals of `_COUNTS` in a stage of token batches, and how often each of the anchor's terms occurs."""
    counts = Counter[str]()
    anchor_hits = Counter[int]()
    for batch in driver.stream(stage, [*_COUNTS, "anchor_hits"]):
        for row in batch.to_pylist():
            hits_by_term = dict(enumerate(row.pop("anchor_hits")))
            anchor_hits.update(hits_by_term)
            counts.update(row)
    return counts, anchor_hits


def count_unmatched_exclusions(stages: Sequence[Stage], rules: TokenRules) -> int:
    """How many entries of the list of words to exclude matched no word in any of these stages of token batches."""
    if not rules.n_excluded_entries:
        return 0
    matched_stems: set[str] = set()
    for stage in stages:
        for batch in driver.stream(stage, ["excluded_stems"]):
            matched_stems.update(batch["excluded_stems"].flatten().unique().to_pylist())
    return sum(stems.isdisjoint(matched_stems) for stems in rules.stems_of_entries)


def _as_cells(ids: pa.Table, tokens: Tokens) -> dict[str, pa.Table]:
    words = {
        "spelling": pa.array([word.spelling for word in tokens.words], pa.string()),
        "stem": pa.array([word.stem for word in tokens.words], pa.string()),
        "n_tokens": tokens.counts(),
    }
    return {
        "ids": ids.append_column("length", [tokens.codes.lengths()]),
        "words": pa.table(words),
        "codes": pa.table({"code": tokens.codes.values}),
    }


def _count(plain: PlainNotes, tokens: Tokens, chosen: ChosenSentences | None) -> dict[str, int]:
    """The batch's `_COUNTS`."""
    codes = tokens.codes
    n_tokens = codes.lengths() - codes.keep(codes.values == BREAK).lengths()
    n_copied = chosen.n_copied if chosen else np.zeros_like(n_tokens)
    n_template = chosen.n_template if chosen else np.zeros_like(n_tokens)
    had_no_token = n_tokens + n_copied + n_template == 0
    n_empty = pc.utf8_trim_whitespace(plain.texts.filter(had_no_token)).to_pylist().count("")
    return {
        "notes": len(plain.texts),
        "empty": n_empty,
        "no_words": had_no_token.sum() - n_empty,
        "nothing_new": np.sum((n_tokens == 0) & ~had_no_token),
        **{name: plain.counts[name] for name in TEXT_COUNTS},
        "tokens": n_tokens.sum(),
        "copied": n_copied.sum(),
        "template": n_template.sum(),
    }


def _from_cells(ids: pa.BinaryScalar, words: pa.BinaryScalar, codes: pa.BinaryScalar) -> TokenBatch:
    notes = unpack(ids)
    offsets = np.append(0, np.cumsum(notes["length"]))
    values = unpack(codes, _CODES)["code"].to_numpy()
    return TokenBatch(notes.drop_columns("length"), unpack(words), RaggedArray(values, offsets))
