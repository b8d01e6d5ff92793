"""Counts of matches, and of their distinct notes and patients, by concept, term, section and so on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from notestat.compiled import compiled
from notestat.schema import Ints

COUNTS = ["n_mentions", "n_notes", "n_patients"]
# By name: whether the mentions are counted or the other matches, and by which keys.
BREAKDOWNS = {
    "concept": ("mentions", ("concept", "assertion")),
    **{
        part: ("mentions", ("concept", "assertion", part))
        for part in ("term", "section", "group", "historical", "is_copy")
    },
    "uncounted_term": ("uncounted", ("term",)),
    "reason": ("uncounted", ("reason",)),
}


def tally(matches: Mapping[str, Ints], keys: Sequence[str]) -> pa.Table:
    """The `COUNTS` for each combination of `keys` that occurs. The matches are in order of `patient` and `note`."""
    columns = [matches[key].astype(np.int64) for key in keys]
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    cell_of_match, cells = pd.factorize(np.ravel_multi_index(columns, sizes))
    counts = _count(cell_of_match, len(cells), matches["note"], matches["patient"])
    return pa.table([*np.unravel_index(cells, sizes), *counts], names=[*keys, *COUNTS])


def added(tallies: Sequence[pa.Table]) -> pa.Table:
    """The sum of tallies that share no patient."""
    rows = pa.concat_tables(tallies)
    keys = [name for name in rows.column_names if name not in COUNTS]
    sums = rows.group_by(keys).aggregate([(name, "sum") for name in COUNTS])
    return sums.rename_columns({f"{name}_sum": name for name in COUNTS}).select(rows.column_names)


@compiled
def _count(cells: Ints, n_cells: int, notes: Ints, patients: Ints) -> Ints:
    """A row for each of `COUNTS`, and a column a cell."""
    counts = np.zeros((3, n_cells), np.int64)
    last_match = np.full(n_cells, -1)
    for match in range(len(cells)):
        cell = cells[match]
        last = last_match[cell]
        counts[0, cell] += 1
        counts[1, cell] += last < 0 or notes[last] != notes[match]
        counts[2, cell] += last < 0 or patients[last] != patients[match]
        last_match[cell] = match
    return counts
