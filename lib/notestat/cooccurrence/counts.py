"""Each patient's whole counts of words and of windowed pairs: all that the estimates need of the text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from notestat.compiled import compiled
from notestat.schema import BREAK, Floats, Ints

# In docs/explanation/methods.md's letters, n_pairs is T_k, A_k and n_k in turn, and n_tokens is t_k and c_k.
PATIENTS = pa.schema({"group": pa.int8(), "fold": pa.int8(), "n_pairs": pa.int64(), "n_tokens": pa.int64()})
WEIGHTED_PATIENTS = PATIENTS.append(pa.field("weight", pa.float64()))
WORDS = pa.schema({"patient": pa.int32(), "word": pa.int32(), "n_pairs": pa.int64(), "n_tokens": pa.int64()})
PAIRS = pa.schema({"patient": pa.int32(), "word": pa.int32(), "context": pa.int32(), "n_pairs": pa.int64()})
_ROWS_A_PATIENT = ("n_word_rows", "n_pair_rows")


@dataclass(frozen=True)
class PatientCounts:
    """`words` and `pairs` are in order of `patient`, which is a row of `patients`.

    A pair is held once, with word <= context. Its count is that of either order. The counts are never weighted: a
    patient's weight, if there is one, stands in `patients`.
    """

    patients: pa.Table
    words: pa.Table
    pairs: pa.Table

    def as_tables(self) -> list[pa.Table]:
        """The three tables, for a shuffle: `patients` says how many rows each has, in place of their `patient`."""
        every_patient = np.arange(len(self.patients) + 1, dtype=np.int32)
        patients = self.patients
        for name, rows in zip(_ROWS_A_PATIENT, (self.words, self.pairs), strict=True):
            bounds = np.searchsorted(column(rows, "patient"), every_patient)
            patients = patients.append_column(name, [np.diff(bounds)])
        return [patients, self.words.drop_columns("patient"), self.pairs.drop_columns("patient")]

    @classmethod
    def from_tables(cls, parts: Sequence[Sequence[pa.Table]]) -> Self:
        """Parts that share no patient, as one. Each is as `as_tables` gave it, but its integers can be of any width."""
        patients, words, pairs = zip(*parts, strict=True)

        def stack(tables: Sequence[pa.Table], name: str, kind: pa.DataType) -> Ints:
            columns = [table[name].to_numpy() for table in tables]
            return np.concatenate(columns, dtype=kind.to_pandas_dtype(), casting="unsafe")

        def stack_rows(tables: Sequence[pa.Table], schema: pa.Schema, rows_a_patient: str) -> pa.Table:
            n_rows = stack(patients, rows_a_patient, pa.int64())
            patient = np.repeat(np.arange(len(n_rows), dtype=np.int32), n_rows)
            others = [stack(tables, field.name, field.type) for field in schema if field.name != "patient"]
            return pa.table([patient, *others], schema=schema)

        schema = WEIGHTED_PATIENTS if "weight" in patients[0].column_names else PATIENTS
        return cls(
            patients=pa.table([stack(patients, field.name, field.type) for field in schema], schema=schema),
            words=stack_rows(words, WORDS, _ROWS_A_PATIENT[0]),
            pairs=stack_rows(pairs, PAIRS, _ROWS_A_PATIENT[1]),
        )

    @property
    def is_weighted(self) -> bool:
        return "weight" in self.patients.column_names

    def with_weights(self, weights: Floats) -> Self:
        """The same counts, with a weight for each patient."""
        if not np.all(np.isfinite(weights) & (weights > 0)):
            raise ValueError("Every patient's weight must be finite and above zero.")
        patients = self.patients.append_column("weight", pa.array(weights, pa.float64()))
        return type(self)(patients, self.words, self.pairs)

    def weights(self) -> Floats:
        """Each patient's weight, which is 1 where none was given."""
        return self.patients["weight"].to_numpy() if self.is_weighted else np.ones(len(self.patients))

    def weighted(self, rows: pa.Table, name: str) -> Ints | Floats:
        """A column of counts in `rows`, one of the three tables, each times its patient's weight."""
        counts = column(rows, name)
        if not self.is_weighted:
            return counts
        if rows is self.patients:
            return counts * self.weights()
        return counts * self.weights()[column(rows, "patient")]

    def of_group(self, group: int) -> Self:
        """The counts of that group's patients alone."""
        is_member = column(self.patients, "group") == group
        if is_member.all():
            return self
        new_number = np.cumsum(is_member, dtype=np.int32) - 1

        def rows_of_members(table: pa.Table) -> pa.Table:
            table = table.filter(is_member[column(table, "patient")])
            return _with_patient(table, pa.array(new_number[column(table, "patient")]))

        return type(self)(self.patients.filter(is_member), rows_of_members(self.words), rows_of_members(self.pairs))


def column(table: pa.Table, name: str) -> Ints:
    """A column as an array. It is read-only whether Arrow copied or not, so that numba sees one type."""
    values = table[name].to_numpy()
    values.flags.writeable = False
    return values


def count_by_patient(
    codes: Ints, bounds: Ints, groups: Ints, folds: Ints | None = None, *, n_words: int, window: int
) -> PatientCounts:
    """Each patient's counts. `codes[bounds[k]:bounds[k + 1]]` are all of patient k's notes, with a break after each."""
    lengths = np.diff(bounds).astype(np.int64)
    longest = lengths.max(initial=0)
    max_word_rows = np.minimum(lengths, n_words).sum()
    max_pair_rows = np.minimum(lengths * min(window, longest), n_words * (n_words + 1) // 2).sum()
    word_columns = _empty_columns(WORDS, max_word_rows)
    pair_columns = _empty_columns(PAIRS, max_pair_rows)
    scratch_by_place = np.empty(longest, np.int32)
    scratch_by_word = np.zeros((4, n_words + 1), np.int64)
    n_word_rows, n_pair_rows = _count(
        codes.astype(np.int32), bounds.astype(np.int64), window,
        scratch_by_place, *scratch_by_word, *word_columns, *pair_columns,
    )  # fmt: skip

    words = pa.table([values[:n_word_rows] for values in word_columns], schema=WORDS)
    pairs = pa.table([values[:n_pair_rows] for values in pair_columns], schema=PAIRS)
    patients = {
        "group": groups,
        "fold": np.zeros_like(groups) if folds is None else folds,
        "n_pairs": np.bincount(column(words, "patient"), column(words, "n_pairs"), len(lengths)),
        "n_tokens": np.bincount(column(words, "patient"), column(words, "n_tokens"), len(lengths)),
    }
    return PatientCounts(pa.table(patients).cast(PATIENTS), words, pairs)


def _with_patient(table: pa.Table, patient: pa.Array) -> pa.Table:
    return table.set_column(0, "patient", patient)


def _empty_columns(schema: pa.Schema, n_rows: int) -> list[Ints]:
    return [np.empty(n_rows, field.type.to_pandas_dtype()) for field in schema]


@compiled
def _count(
    codes: Ints, bounds: Ints, window: int,
    previous_place: Ints, last_place: Ints, words_used: Ints, n_with_context: Ints, contexts_used: Ints,
    words_patient: Ints, words_word: Ints, words_n_pairs: Ints, words_n_tokens: Ints,
    pairs_patient: Ints, pairs_word: Ints, pairs_context: Ints, pairs_n_pairs: Ints,
) -> tuple[int, int]:  # fmt: skip
    """How many rows it has filled in the columns of WORDS and of PAIRS. The second line of arguments is scratch.

    It chains each word's places together, then counts one word's neighbours at a time: no sort and no hashing.
    A list is written to even where it does not grow, which needs one spare place and saves a branch that the processor
    would guess wrongly. Indexes are unsigned, so that numba adds no test for a negative one.
    """
    n_word_rows = 0
    n_pair_rows = np.uint64(0)
    for patient in range(len(bounds) - 1):
        text = codes[bounds[patient] : bounds[patient + 1]]
        n_words_used = np.uint64(0)
        for at in range(len(text)):
            if text[at] != BREAK:
                word = np.uint64(text[at])
                words_used[n_words_used] = word
                n_words_used += np.uint64(last_place[word] == 0)
                previous_place[at] = last_place[word]
                last_place[word] = at + 1  # places are chained from 1, so that 0 ends a chain

        for word_used in words_used[:n_words_used]:
            n_contexts_used = np.uint64(0)
            n_tokens = 0
            n_pairs = 0
            place = last_place[word_used]
            last_place[word_used] = 0
            while place != 0:
                at = place - 1
                place = previous_place[np.uint64(at)]
                n_tokens += 1
                for step in (-1, 1):
                    for distance in range(1, min(window, at if step < 0 else window) + 1):
                        neighbour = text[np.uint64(at + step * distance)]
                        if neighbour == BREAK:
                            break
                        context = np.uint64(neighbour)
                        contexts_used[n_contexts_used] = context
                        n_contexts_used += np.uint64((n_with_context[context] == 0) & (word_used <= neighbour))
                        n_with_context[context] += word_used <= neighbour
                        n_pairs += 1

            for i in range(n_contexts_used):
                context = np.uint64(contexts_used[i])
                pairs_patient[n_pair_rows] = patient
                pairs_word[n_pair_rows] = word_used
                pairs_context[n_pair_rows] = context
                pairs_n_pairs[n_pair_rows] = n_with_context[context]
                n_pair_rows += np.uint64(1)
                n_with_context[context] = 0

            words_patient[n_word_rows] = patient
            words_word[n_word_rows] = word_used
            words_n_pairs[n_word_rows] = n_pairs
            words_n_tokens[n_word_rows] = n_tokens
            n_word_rows += 1
    return n_word_rows, int(n_pair_rows)
