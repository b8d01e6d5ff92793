"""The columns of a user's table that a run did not read."""

from typing import NotRequired, TypedDict

from notestat.errors import plural
from notestat.report.text import column_list


class UnusedColumns(TypedDict):
    """Keys of run.json, which the first release did not write."""

    unused_columns: NotRequired[list[str]]  # those whose names may be shown
    n_unused_columns: NotRequired[int]


def unused_column_lines(record: UnusedColumns) -> list[str]:
    """The summary's line about them, if there are any."""
    names = record.get("unused_columns", [])
    n_hidden = record.get("n_unused_columns", 0) - len(names)
    parts = []
    if names:
        parts.append(column_list(names))
    if n_hidden:
        parts.append(plural(n_hidden, "column whose name could be data", "columns whose names could be data"))
    if not parts:
        return []
    return [f"  Not used  {'; '.join(parts)}"]
