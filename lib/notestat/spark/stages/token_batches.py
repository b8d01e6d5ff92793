"""The one pass over the text. Its result is a row for each batch of notes: a block, with its own list of words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from notestat.schema import BREAK
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import map_batches, whole
from notestat.spark.transfer.packing import one_row, unpack
from notestat.store.stages import Stage
from notestat.text.anchors import Anchor
from notestat.text.markup import strip_notes
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray

_TALLIES = ["notes", "empty", "no_words", "markup", "tokens"]
TOKEN_BATCHES = pa.schema(
    {
        "ids": pa.binary(),
        "words": pa.binary(),
        "codes": pa.binary(),
        **dict.fromkeys(_TALLIES, pa.int64()),
        "anchor_hits": pa.list_(pa.int64()),
    }
)


@lru_cache(maxsize=1)
def _tokenizer(rules: TokenRules) -> Tokenizer:
    """A worker lives on from task to task, and so does what its tokenizer has learnt."""
    return Tokenizer(rules)


@dataclass(frozen=True)
class TokenBatch:
    ids: pa.Table  # a row a note: the notes' columns other than the text
    words: pa.Table  # spelling, stem, n_tokens
    codes: RaggedArray  # rows of `words`

    def codes_in(self, vocabulary: pa.Array) -> RaggedArray:
        """As places in `vocabulary`. Other words are removed, so the words on either side become neighbours."""
        return self.codes.recode(pc.index_in(self.words["stem"], vocabulary).fill_null(-1).to_numpy())


def tokenize_notes(notes: DataFrame, rules: TokenRules, anchor: Anchor | None) -> DataFrame:
    def kernel(batch: pa.Table) -> Iterator[pa.Table]:
        texts, n_with_markup = strip_notes(whole(batch["text"]).fill_null(""))
        tokens, anchor_hits = _tokenizer(rules).read_notes(texts), list[int]()
        if anchor:
            tokens, anchor_hits = anchor.merge(tokens)
        codes, counts = tokens.codes, tokens.counts()
        lengths = np.diff(codes.offsets)
        breaks = np.diff(np.searchsorted(np.flatnonzero(codes.values == BREAK), codes.offsets))
        wordless = texts.filter(lengths == breaks)
        n_empty = pc.utf8_trim_whitespace(wordless).to_pylist().count("")
        spellings, stems = (pa.array([word[i] for word in tokens.words], pa.string()) for i in (0, 1))
        yield one_row(
            ids=batch.drop_columns("text").append_column("length", [lengths]),
            words=pa.table({"spelling": spellings, "stem": stems, "n_tokens": counts}),
            codes=pa.table({"code": codes.values}),
            notes=len(texts),
            empty=n_empty,
            no_words=len(wordless) - n_empty,
            markup=n_with_markup,
            tokens=counts.sum(),
            anchor_hits=anchor_hits,
        )

    return map_batches(notes, kernel, TOKEN_BATCHES)


def add_up_counts(blocks: Stage) -> tuple[Counter[str], Counter[int]]:
    """The totals of `_TALLIES`, and how often each of the anchor's terms occurs."""
    tallies, anchor_hits = Counter[str](), Counter[int]()
    for batch in driver.stream(blocks, [*_TALLIES, "anchor_hits"]):
        for row in batch.to_pylist():
            anchor_hits.update(dict(enumerate(row.pop("anchor_hits"))))
            tallies.update(row)
    return tallies, anchor_hits


def map_token_batches(
    blocks: DataFrame, kernel: Callable[[TokenBatch], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    def each_block(rows: pa.Table) -> Iterator[pa.Table]:
        for packed_ids, words, codes in zip(*rows.columns, strict=True):
            ids = unpack(packed_ids)
            offsets = np.append(0, np.cumsum(ids["length"]))
            values = unpack(codes, pa.schema({"code": pa.int32()}))["code"].to_numpy()
            yield from kernel(TokenBatch(ids.drop_columns("length"), unpack(words), RaggedArray(values, offsets)))

    return map_batches(blocks.select("ids", "words", "codes"), each_block, schema)
