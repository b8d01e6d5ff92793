"""Each patient's whole counts of words and of windowed pairs: all that the estimates need of the text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.compiled import compiled
from notestat.schema import BREAK, Ints

# In methods.md's letters, n_pairs is T_k, A_k and n_k in turn, and n_tokens is t_k and c_k.
PATIENTS = pa.schema({"group": pa.int8(), "fold": pa.int8(), "n_pairs": pa.int64(), "n_tokens": pa.int64()})
WORDS = pa.schema({"patient": pa.int32(), "word": pa.int32(), "n_pairs": pa.int64(), "n_tokens": pa.int64()})
PAIRS = pa.schema({"patient": pa.int32(), "word": pa.int32(), "context": pa.int32(), "n_pairs": pa.int64()})


@dataclass(frozen=True)
class PatientCounts:
    """`words` and `pairs` are in order of `patient`, which is a row of `patients`.

    A pair is held once, with word <= context. Its count is that of either order.
    """

    patients: pa.Table
    words: pa.Table
    pairs: pa.Table

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Parts that share no patient, as one."""
        firsts = np.cumsum([0] + [len(part.patients) for part in parts[:-1]], dtype=np.int32)

        def renumbered(tables: list[pa.Table]) -> pa.Table:
            shifted = (_with_patient(t, pc.add(t["patient"], first)) for t, first in zip(tables, firsts, strict=True))
            return pa.concat_tables(shifted).combine_chunks()

        return cls(
            pa.concat_tables(part.patients for part in parts).combine_chunks(),
            renumbered([part.words for part in parts]),
            renumbered([part.pairs for part in parts]),
        )

    def of_group(self, group: int) -> Self:
        member = column(self.patients, "group") == group
        if member.all():
            return self
        new_number = np.cumsum(member, dtype=np.int32) - 1

        def members_rows(table: pa.Table) -> pa.Table:
            table = table.filter(member[column(table, "patient")])
            return _with_patient(table, pa.array(new_number[column(table, "patient")]))

        return type(self)(self.patients.filter(member), members_rows(self.words), members_rows(self.pairs))


def column(table: pa.Table, name: str) -> Ints:
    """Always read-only, whether Arrow copied or not, so that numba sees one type and compiles once."""
    values = table[name].to_numpy()
    values.flags.writeable = False
    return values


def _with_patient(table: pa.Table, patient: pa.Array) -> pa.Table:
    return table.set_column(0, "patient", patient)


def count_by_patient(
    codes: Ints, bounds: Ints, groups: Ints, folds: Ints | None = None, *, n_words: int, window: int
) -> PatientCounts:
    """Count in `codes[bounds[k]:bounds[k + 1]]`, all of patient k's notes, each of which ends with a break."""
    lengths = np.diff(bounds).astype(np.int64)
    most_words = np.minimum(lengths, n_words).sum()
    most_pairs = np.minimum(lengths * min(window, lengths.max(initial=0)), n_words * (n_words + 1) // 2).sum()
    words = [np.empty(most_words, kind.to_pandas_dtype()) for kind in WORDS.types]
    pairs = [np.empty(most_pairs, kind.to_pandas_dtype()) for kind in PAIRS.types]
    scratch = (np.empty(lengths.max(initial=0), np.int32), *np.zeros((4, n_words), np.int64))
    n_word_rows, n_pair_rows = _count(codes.astype(np.int32), bounds.astype(np.int64), window, *scratch, *words, *pairs)

    word_table = pa.table([values[:n_word_rows] for values in words], schema=WORDS)
    patient = column(word_table, "patient")
    totals = [np.bincount(patient, column(word_table, name), len(lengths)) for name in ("n_pairs", "n_tokens")]
    return PatientCounts(
        pa.table([groups, np.zeros_like(groups) if folds is None else folds, *totals], names=PATIENTS.names).cast(
            PATIENTS
        ),
        word_table,
        pa.table([values[:n_pair_rows] for values in pairs], schema=PAIRS),
    )


@compiled
def _count(
    codes: Ints, bounds: Ints, window: int,
    previous: Ints, latest: Ints, used: Ints, tally: Ints, touched: Ints,
    w_patient: Ints, w_word: Ints, w_pairs: Ints, w_tokens: Ints,
    p_patient: Ints, p_word: Ints, p_context: Ints, p_pairs: Ints,
) -> tuple[int, int]:  # fmt: skip
    """Chain each word's places together, then tally one word's neighbours at a time: no sort and no hashing."""
    n_word_rows = n_pair_rows = 0
    for patient in range(len(bounds) - 1):
        text = codes[bounds[patient] : bounds[patient + 1]]
        n_used = 0
        for at in range(len(text)):  # places are chained from 1, so that 0 ends a chain
            word = text[at]
            if word != BREAK:
                if latest[word] == 0:
                    used[n_used] = word
                    n_used += 1
                previous[at], latest[word] = latest[word], at + 1

        for word in used[:n_used]:
            n_touched = n_tokens = n_pairs = 0
            while latest[word] != 0:
                at = latest[word] - 1
                latest[word] = previous[at]
                n_tokens += 1
                for step in (-1, 1):
                    for distance in range(1, window + 1):
                        context = text[at + step * distance]  # before the first place comes the last: a break
                        if context == BREAK:
                            break
                        if tally[context] == 0:
                            touched[n_touched] = context
                            n_touched += 1
                        tally[context] += 1
                        n_pairs += 1
            for context in touched[:n_touched]:
                if word <= context:
                    p_patient[n_pair_rows], p_word[n_pair_rows], p_context[n_pair_rows] = patient, word, context
                    p_pairs[n_pair_rows] = tally[context]
                    n_pair_rows += 1
                tally[context] = 0
            w_patient[n_word_rows], w_word[n_word_rows] = patient, word
            w_pairs[n_word_rows], w_tokens[n_word_rows] = n_pairs, n_tokens
            n_word_rows += 1
    return n_word_rows, n_pair_rows
