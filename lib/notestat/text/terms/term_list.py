"""A list of terms, grouped into concepts. Its table is also the form of a user's file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.schema import Bools, Ints

EVERY_CONCEPT = ""  # in the place of a concept, for an excluded phrase that holds for all


class Term(NamedTuple):
    concept: str
    term: str  # as the user wrote it. A * at the end of a word stands for any ending
    match_case: bool = False  # it matches only in the letter case in which it is written
    exclude: bool = False  # it is a phrase within which the concept's terms do not count


_SCHEMA = pa.schema({"concept": pa.string(), "term": pa.string(), "match_case": pa.bool_(), "exclude": pa.bool_()})


@dataclass(frozen=True)
class TermList:
    """The terms in the user's order. They are kept as Arrow columns, which go to a worker at little cost."""

    table: pa.Table  # a column for each field of `Term`

    @classmethod
    def of(cls, terms: Iterable[Term | tuple[str, str] | str]) -> Self:
        """The list of these terms, or (concept, term) pairs. A term given alone is its own concept."""
        rows = [Term(term, term) if isinstance(term, str) else Term(*term) for term in terms]
        columns = {name: [getattr(row, name) for row in rows] for name in Term._fields}
        return cls(pa.table(columns, _SCHEMA))

    def __len__(self) -> int:
        return len(self.table)

    def texts(self) -> pa.Array:
        return self.table["term"].combine_chunks()

    def concepts(self) -> pa.Array:
        """The concepts' names, in the order in which they first come."""
        names = self.table["concept"].combine_chunks().unique()
        return names.filter(pc.not_equal(names, EVERY_CONCEPT))

    def concept_numbers(self) -> Ints:
        """For each term, its concept's place in `concepts`; -1 for `EVERY_CONCEPT`."""
        return pc.index_in(self.table["concept"], self.concepts()).fill_null(-1).to_numpy().astype(np.int64)

    def matches_case(self) -> Bools:
        return np.array(self.table["match_case"], bool)

    def is_excluded(self) -> Bools:
        return np.array(self.table["exclude"], bool)
