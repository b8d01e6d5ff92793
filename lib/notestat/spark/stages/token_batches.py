"""The one pass over the text. Its result is a row for each batch of notes: a token batch, with its own word list."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from notestat.attrition import Exclusion
from notestat.schema import BREAK, Ints
from notestat.spark.stages.plain_text import TEXT_COUNTS, PlainNotes
from notestat.spark.stages.reading import map_read_notes
from notestat.spark.stages.sentence_sample import SAMPLE_CELLS, sample_cells
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import map_batches
from notestat.spark.transfer.packing import one_row, unpack
from notestat.store.stages import Stage
from notestat.text.anchors import Anchor
from notestat.text.marks import count_marked
from notestat.text.reading import ReadNotes, TextChoice
from notestat.text.tokenizer import TokenRules
from notestat.text.tokens import RaggedArray, Tokens

# Why a note can have no token that counts, and why a token can be left out.
WORDLESS = (Exclusion.EMPTY, Exclusion.NO_WORDS, Exclusion.NO_SECTION, Exclusion.NOTHING_NEW, Exclusion.NONE_AFFIRMED)
_LEFT_OUT = (Exclusion.OTHER_SECTION, Exclusion.TEMPLATE, Exclusion.COPIED, Exclusion.NOT_AFFIRMED)
# `tokens` are those that count, and `marked` are among them.
_COUNTS = ["notes", *TEXT_COUNTS, "tokens", "marked", *(reason.value for reason in (*WORDLESS, *_LEFT_OUT))]
TOKEN_BATCHES = pa.schema(
    {
        "ids": pa.binary(),
        "words": pa.binary(),
        "codes": pa.binary(),
        **dict.fromkeys(_COUNTS, pa.int64()),
        "anchor_hits": pa.list_(pa.int64()),
        "excluded_stems": pa.list_(pa.string()),
        "sections": pa.list_(pa.string()),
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


def tokenize_notes(
    notes: DataFrame, rules: TokenRules, anchor: Anchor | None, choice: TextChoice, *, counts_affirmed: bool = False
) -> DataFrame:
    """A row of `TOKEN_BATCHES` for each batch of `notes`, which `mark_sample` has marked. Lazy.

    With `counts_affirmed`, each note's ids have `n_affirmed`: its anchors that count and are affirmed.
    """

    def tokenize(plain: PlainNotes, read: ReadNotes) -> Iterator[pa.Table]:
        ids = plain.ids.select([name for name in plain.ids.column_names if name not in ("sampled", "day")])
        tokens = read.tokens
        anchor_hits: list[int] = []
        if anchor:
            tokens, anchor_hits = anchor.merge(tokens)
        if anchor and counts_affirmed:
            ids = ids.append_column("n_affirmed", [_count_affirmed(anchor, tokens, read)])
        yield one_row(
            **_as_cells(ids, tokens),
            **_count(plain, tokens, read),
            anchor_hits=anchor_hits,
            excluded_stems=sorted(tokens.excluded_stems),
            sections=read.whole.sections_found(),
            **sample_cells(plain, rules),
        )

    return map_read_notes(notes, rules, choice, tokenize, TOKEN_BATCHES)


def map_token_batches(
    token_batches: DataFrame, kernel: Callable[[TokenBatch], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """The rows that `kernel` gives for each token batch. Lazy."""

    def run_on_each(batches: Iterator[TokenBatch]) -> Iterator[pa.Table]:
        for batch in batches:
            yield from kernel(batch)

    return map_runs_of_token_batches(token_batches, run_on_each, schema)


def map_runs_of_token_batches(
    token_batches: DataFrame, kernel: Callable[[Iterator[TokenBatch]], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """The rows that `kernel` gives for as many token batches as Spark hands over at a time. Lazy."""

    def run_on_rows(rows: pa.Table) -> Iterable[pa.Table]:
        return kernel(map(_from_cells, rows["ids"], rows["words"], rows["codes"]))

    return map_batches(token_batches.select("ids", "words", "codes"), run_on_rows, schema)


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
    matched_stems = distinct_in(stages, "excluded_stems")
    return sum(stems.isdisjoint(matched_stems) for stems in rules.stems_of_entries)


def distinct_in(stages: Sequence[Stage], column: str) -> set[str]:
    """All that the lists of one column hold, in any of these stages."""
    distinct: set[str] = set()
    for stage in stages:
        for batch in driver.stream(stage, [column]):
            distinct.update(batch[column].flatten().unique().to_pylist())
    return distinct


def _count_affirmed(anchor: Anchor, merged: Tokens, read: ReadNotes) -> Ints:
    """Each note's affirmed anchors. Where assertions are ignored, they are read only in the notes that have any."""
    counts = anchor.count_by_note(merged)
    has_anchor = counts > 0
    if read.whole.mode == "ignore" and has_anchor.any():
        marked, _ = anchor.merge(read.marking(has_anchor).tokens)
        # The `paper` preset can find more once a note is split into sentences.
        counts[has_anchor] = np.minimum(counts[has_anchor], anchor.count_by_note(marked))
    return counts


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


def _count(plain: PlainNotes, tokens: Tokens, read: ReadNotes) -> dict[str, int]:
    """The batch's `_COUNTS`."""
    codes = tokens.codes
    n_tokens = codes.lengths() - codes.keep(codes.values == BREAK).lengths()
    n_lost = {reason: read.n_left_out.get(reason, np.zeros_like(n_tokens)) for reason in _LEFT_OUT}

    # A note that has no token left is counted under the step that took its last ones.
    n_affirmed_or_not = n_tokens + n_lost[Exclusion.NOT_AFFIRMED]
    n_in_sections = n_affirmed_or_not + n_lost[Exclusion.COPIED] + n_lost[Exclusion.TEMPLATE]
    had_no_token = n_in_sections + n_lost[Exclusion.OTHER_SECTION] == 0
    n_empty = pc.utf8_trim_whitespace(plain.texts.filter(had_no_token)).to_pylist().count("")
    wordless = {
        Exclusion.EMPTY: n_empty,
        Exclusion.NO_WORDS: had_no_token.sum() - n_empty,
        Exclusion.NO_SECTION: np.sum((n_in_sections == 0) & ~had_no_token),
        Exclusion.NOTHING_NEW: np.sum((n_affirmed_or_not == 0) & (n_in_sections > 0)),
        Exclusion.NONE_AFFIRMED: np.sum((n_tokens == 0) & (n_affirmed_or_not > 0)),
    }
    return {
        "notes": len(plain.texts),
        **{name: plain.counts[name] for name in TEXT_COUNTS},
        "tokens": n_tokens.sum(),
        "marked": count_marked(tokens) if read.whole.mode == "mark" else 0,
        **{reason.value: n_notes for reason, n_notes in wordless.items()},
        **{reason.value: n_by_note.sum() for reason, n_by_note in n_lost.items()},
    }


def _from_cells(ids: pa.BinaryScalar, words: pa.BinaryScalar, codes: pa.BinaryScalar) -> TokenBatch:
    notes = unpack(ids)
    offsets = np.append(0, np.cumsum(notes["length"]))
    values = unpack(codes, _CODES)["code"].to_numpy()
    return TokenBatch(notes.drop_columns("length"), unpack(words), RaggedArray(values, offsets))
