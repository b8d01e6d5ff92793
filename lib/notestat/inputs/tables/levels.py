"""A cohort's column as the groups of --by: which cells are one level, which levels are groups, and the reference."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from notestat.disclosure import MinCellSize, is_short_label
from notestat.errors import InputError, plural
from notestat.groups import MIN_GROUP_SIZE, Groups
from notestat.inputs.cells import is_yes_or_no, plain, spelling, without_decimals
from notestat.inputs.table import Table
from notestat.inputs.tables.cohort import blank_labels
from notestat.inputs.tables.covariates import detect_covariate

MAX_GROUPS = 100  # the kernels keep a patient's group in one byte
_MAX_NUMBERED_LEVELS = 20  # with more, a column of numbers is taken for amounts or ids
_LEVELS_TO_JUDGE_BY = 1000
_MAX_NAMES_LISTED = 12


@dataclass(frozen=True)
class Grouping:
    """What the user asked of the --by column."""

    reference: str | None = None  # as it was typed
    is_categorical: bool = False  # its numbers are codes, however many there are
    min_cell_size: MinCellSize = field(default_factory=MinCellSize)

    @property
    def min_group_size(self) -> int:
        """A group must be large enough both to name and to estimate."""
        return max(MIN_GROUP_SIZE, self.min_cell_size.min_patients)


def name_levels(n_patients: pd.Series, table: Table, grouping: Grouping) -> dict[str, str]:
    """The name of each label's level. `n_patients` counts the patients by label, as written. A blank has no level.

    Of the ways in which a level is written, its name is the commonest, and of equally common ones the first.
    """
    n_patients = n_patients[~blank_labels(n_patients.index.to_series(), named=grouping.reference)]
    written = n_patients.index.to_series().map(_as_name).astype(object)
    levels = written.map(_value_function(written))

    by_spelling = n_patients.groupby(written.to_numpy()).sum().sort_index()
    commonest_first = by_spelling.sort_values(ascending=False, kind="stable").index.to_series()
    names = commonest_first.groupby(commonest_first.map(_value_function(written))).first()
    _check_is_a_category(names, table, grouping)
    return dict(levels.map(names).items())


def choose_groups(level_of_label: Mapping[str, str], sizes: pd.Series, table: Table, grouping: Grouping) -> Groups:
    """The levels that have enough patients, as groups. `sizes` counts the patients with notes, by level."""
    sizes = sizes[sizes >= grouping.min_group_size]
    names = sorted(sizes.index, key=_in_natural_order)
    _check_groups(names, len(set(level_of_label.values())), table, grouping)

    if grouping.reference is None:
        reference = sizes[names].idxmax()  # of equally large groups, the first
    else:
        reference = _find_reference(grouping.reference, names, level_of_label, table, grouping)
    places = {name: place for place, name in enumerate(names)}
    of_label = {label: places[level] for label, level in level_of_label.items() if level in places}
    return Groups(tuple(names), of_label, places[reference], are_levels=True)


def _as_name(label: str) -> str:
    """A label in one Unicode form, with single spaces, and without the .0 of a whole number."""
    return without_decimals(" ".join(unicodedata.normalize("NFC", label).split()))


def _value_function(names: pd.Series) -> Callable[[str], str]:
    """What gives the ways of writing one level the same value, in a column that holds these `names`."""
    return plain if is_yes_or_no(names) else spelling


def _in_natural_order(name: str) -> tuple[bool, int, str]:
    """Whole numbers by their size, and then words by the alphabet."""
    is_number = name.removeprefix("-").isdecimal()
    return not is_number, int(name) if is_number else 0, name.casefold()


def _find_reference(
    typed: str, names: list[str], level_of_label: Mapping[str, str], table: Table, grouping: Grouping
) -> str:
    value_of = _value_function(pd.Series(list(level_of_label.values())))
    for name in names:
        if value_of(name) == value_of(_as_name(typed)):
            return name
    # A level that few patients have gets the same answer as one that none has.
    more = f" and {len(names) - _MAX_NAMES_LISTED} more" if len(names) > _MAX_NAMES_LISTED else ""
    raise InputError(
        f"--reference {typed!r} is not a group. {table.describe_column('label')} has no such level, or under "
        f"{grouping.min_group_size} patients with notes have it. Name one of "
        f"{', '.join(map(repr, names[:_MAX_NAMES_LISTED]))}{more}."
    )


def _check_is_a_category(names: pd.Series, table: Table, grouping: Grouping) -> None:
    if grouping.is_categorical or len(names) <= _MAX_NUMBERED_LEVELS:
        return
    kind = detect_covariate(names.head(_LEVELS_TO_JUDGE_BY)).kind
    if kind != "category":
        raise InputError(
            f"{table.describe_column('label')} holds {len(names):,} different {kind}s, as a column of ages, dates or "
            "ids does. --by would make a group of each. Cut it into a few bands, or if these are codes for groups, "
            "name the column in --categorical too."
        )


def _check_groups(names: list[str], n_levels: int, table: Table, grouping: Grouping) -> None:
    column = table.describe_column("label")
    if n_levels < 2:
        fact = "has the same value for every patient who has one" if n_levels else "is blank for every patient"
        raise InputError(f"{column} {fact}. A comparison needs two or more groups. Name another column with --by.")
    if len(names) < 2:
        raise InputError(
            f"{column} has {n_levels:,} levels, and {'only one' if names else 'none'} of them has "
            f"{grouping.min_group_size} or more patients with notes. A comparison needs two such groups, and a smaller "
            "one is never named (--min-patients). Merge levels, or if it holds ids, name another column with --by."
        )
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"{column} would give {len(names):,} groups. At most {MAX_GROUPS} can be compared. Merge levels, or keep "
            "only some of them in the cohort."
        )
    if n_too_long := sum(not is_short_label(name) for name in names):
        raise InputError(
            f"{column} has {plural(n_too_long, 'level that is', 'levels that are')} too long for a name, or not "
            "printable. Groups' names are shared, and such text could be part of a note. Give the levels short names."
        )
