"""The notes of a study of rates as numbers, in blocks of whole patients. No text is left in them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from scipy import sparse

from notestat.errors import InputError
from notestat.rate_models.description import USED
from notestat.rate_models.rows import NO_AUTHOR, Rows, covariate_column
from notestat.schema import Floats
from notestat.spark.transfer.batches import as_one_array, group_bounds, map_whole_groups
from notestat.spark.transfer.packing import one_row, unpack
from notestat.text.terms.assertion import AFFIRMED
from notestat.text.terms.mentions import MENTION
from notestat.text.tokens import RaggedArray

# From distinct cells to their numbers, with NaN for a blank. Raises InputError for a cell that it cannot read.
CellReader = Callable[[pd.Series], Floats]

BLOCK_TABLES = ["rows", "mentions"]
# `unread` is the message of a `CellReader` that failed. Such a block has nothing else.
_BLOCKS = pa.schema(
    {"sender": pa.string(), "unread": pa.string(), **dict.fromkeys(["ids", *BLOCK_TABLES], pa.binary())}
)
_BYTES_A_BLOCK = 8 << 20


@dataclass(frozen=True)
class NamedRows:
    """`Rows` with their authors' ids, by which the rows of several blocks can be joined."""

    rows: Rows
    authors: pa.Array

    def author_ids(self) -> pa.Array:
        numbers = self.rows.column("author")
        return self.authors.take(pa.array(numbers, mask=numbers == NO_AUTHOR))

    def as_tables(self, concepts: slice) -> list[pa.Table]:
        """The `BLOCK_TABLES`, with only some of the concepts, which are numbered anew."""
        columns = {name: self.rows.column(name) for name in self.rows.frame} | {"author": self.author_ids()}
        mentions = self.rows.mentions[:, concepts].sorted_indices().tocoo()
        entries = {
            "row": mentions.row,
            "concept": mentions.col,
            "n_mentions": mentions.data.astype(np.int64),
            "n_notes_with": self.rows.notes_with[:, concepts].sorted_indices().data.astype(np.int64),
        }
        return [pa.table(columns), pa.table(entries)]

    @classmethod
    def from_tables(cls, blocks: Iterable[Sequence[pa.Table]], n_concepts: int) -> Self:
        """The rows of some blocks, one after another. No two blocks share a patient."""
        tables = []
        mentions = []
        notes_with = []
        n_patients = 0
        for table, entries in blocks:
            patient = table["patient"].to_numpy() + n_patients
            n_patients = patient.max(initial=n_patients - 1) + 1
            tables.append(table.drop_columns("patient").append_column("patient", [patient]))
            mentions.append(_as_matrix(entries, "n_mentions", (len(table), n_concepts)))
            notes_with.append(_as_matrix(entries, "n_notes_with", (len(table), n_concepts)))
        frame, authors = _with_numbered_authors(pa.concat_tables(tables))
        return cls(Rows(frame, sparse.vstack(mentions, "csc"), sparse.vstack(notes_with, "csc")), authors)

    @classmethod
    def from_block(cls, block: pa.Table | pa.RecordBatch, n_concepts: int) -> Self:
        """`block` is one row of a stage of `gather_blocks`."""
        return cls.from_tables([[unpack(block[name][0]) for name in BLOCK_TABLES]], n_concepts)

    def used(self) -> Self:
        rows = self.rows.where(self.rows.column("left_out") == USED)
        return type(self)(Rows(rows.frame.drop(columns="left_out"), rows.mentions, rows.notes_with), self.authors)


def _as_matrix(entries: pa.Table, column: str, shape: tuple[int, int]) -> sparse.csc_array:
    places = (entries["row"].to_numpy(), entries["concept"].to_numpy())
    return sparse.csc_array((entries[column].to_numpy(), places), shape=shape, dtype=float)


def _with_numbered_authors(table: pa.Table) -> tuple[pd.DataFrame, pa.Array]:
    authors = pc.unique(table["author"]).drop_null().sort()  # by bytes, which in UTF-8 is by code points
    numbers = pc.index_in(table["author"], authors).fill_null(NO_AUTHOR)
    return table.drop_columns("author").append_column("author", numbers).to_pandas(use_threads=False), authors


@dataclass(frozen=True)
class BlockPlan:
    n_concepts: int  # of the list
    adds_any_concept: bool  # after those
    readers: Sequence[CellReader | None]  # by covariate; None for the log of the words in the patient's record
    periods: Sequence[str]

    @property
    def n_outcomes(self) -> int:
        return self.n_concepts + self.adds_any_concept


def gather_blocks(notes: DataFrame, plan: BlockPlan) -> DataFrame:
    """A row of `_BLOCKS` for each batch of patients. Lazy.

    `notes` are a stage of mentions, with `author_id`, `group`, `period`, `left_out` and the covariates' cells.
    """
    cells = [covariate_column(place) for place, read in enumerate(plan.readers) if read]
    columns = ["patient_id", "note_id", "author_id", "group", "period", "left_out", "n_words", *cells]
    selected = notes.select(*columns, "found")

    def make_block(notes: pa.Table) -> Iterator[pa.Table]:
        sender = notes["patient_id"][0].as_py()
        try:
            rows, mentions = _as_rows(notes, plan).as_tables(slice(None))
        except InputError as error:  # its message quotes no cell, and Spark would bury it
            yield one_row(sender=sender, unread=str(error), ids=None, rows=None, mentions=None)
            return
        yield one_row(sender=sender, unread=None, ids=notes.select(columns[:2]), rows=rows, mentions=mentions)

    return map_whole_groups(selected, "patient_id", make_block, _BLOCKS, min_bytes=_BYTES_A_BLOCK)


def _count_affirmed(found: pa.ChunkedArray, plan: BlockPlan) -> sparse.coo_array:
    """Notes x outcomes. For "any concept", the mentions that start at one place count once."""
    by_note = RaggedArray.from_cells(as_one_array(found), MENTION)
    mentions: NDArray[Any] = by_note.values
    is_affirmed = mentions["assertion"] == AFFIRMED
    note = np.repeat(np.arange(len(found)), by_note.lengths())[is_affirmed]
    concept = mentions["concept"][is_affirmed]
    if plan.adds_any_concept:
        places = pd.DataFrame({"note": note, "start": mentions["start"][is_affirmed]}).drop_duplicates()
        note = np.append(note, places.note)
        concept = np.append(concept, np.full(len(places), plan.n_concepts))
    return sparse.coo_array((np.ones(len(note)), (note, concept)), shape=(len(found), plan.n_outcomes))


def _as_rows(notes: pa.Table, plan: BlockPlan) -> NamedRows:
    bounds = group_bounds(notes["patient_id"])
    patient = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    columns = {
        "patient": patient,
        "author": notes["author_id"],
        "group": notes["group"].fill_null(0),  # a note with none is left out
        "period": pc.index_in(notes["period"], pa.array(plan.periods, pa.string())).fill_null(0),
        "left_out": notes["left_out"],
        "n_words": notes["n_words"],
    }
    for place, read in enumerate(plan.readers):
        name = covariate_column(place)
        columns[name] = _read_cells(notes[name], read) if read else _record_lengths(notes, patient)

    frame, authors = _with_numbered_authors(pa.table(columns))
    return NamedRows(Rows.of_notes(frame, _count_affirmed(notes["found"], plan)), authors)


def _read_cells(cells: pa.ChunkedArray, read: CellReader) -> Floats:
    distinct = pc.dictionary_encode(as_one_array(cells).fill_null(""))
    return read(distinct.dictionary.to_pandas())[distinct.indices.to_numpy()]


def _record_lengths(notes: pa.Table, patient: np.ndarray) -> Floats:
    n_words = notes["n_words"].to_numpy() * (notes["left_out"].to_numpy() == USED)
    return np.log(np.maximum(np.bincount(patient, n_words), 1))[patient]
