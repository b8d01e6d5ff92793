"""The groups of --by, and the reason why a note is in no fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Self

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.attrition import Exclusion
from notestat.commands.rates.columns import MAX_CELLS, ReadCovariate
from notestat.commands.rates.notes import AUTHOR
from notestat.commands.rates.settings import AFTER, BEFORE, EVENT, PERIOD, RatesSettings
from notestat.commands.rates.sources import Source
from notestat.errors import InputError
from notestat.groups import Groups
from notestat.inputs.tables.levels import Grouping, choose_groups, name_levels
from notestat.rate_models.description import REASONS, USED

_PHASES = (BEFORE, AFTER)


@dataclass(frozen=True)
class Levels:
    """The levels of the column of --by. Those with enough patients are groups."""

    source: Source
    grouping: Grouping
    of_cell: Mapping[str, str]  # a blank has none

    @classmethod
    def of(cls, settings: RatesSettings, source: Source, cells: pd.DataFrame) -> Self:
        """`cells` are as `count_cells` gives them."""
        reference = settings.reference or (BEFORE if source.column == EVENT else None)
        is_categorical = source.is_built_in or settings.is_categorical(source.name)
        grouping = Grouping(reference, is_categorical, settings.min_cell_size)
        table = source.table_with("label")
        if len(cells) >= MAX_CELLS:
            raise InputError(
                f"{table.describe_column('label')} has {MAX_CELLS:,} or more different values, as a column of ids or "
                "amounts does. --by would make a group of each. Cut it into a few bands, or name another column."
            )
        return cls(source, grouping, name_levels(cells.set_index("cell").n_patients, table, grouping))

    def groups(self, n_patients: pd.Series) -> Groups:
        """`n_patients` counts them by level."""
        if self.source.column != EVENT:
            return choose_groups(self.of_cell, n_patients, self.source.table_with("label"), self.grouping)
        for phase in _PHASES:
            if n_patients.get(phase, 0) < self.grouping.min_group_size:
                raise InputError(
                    f"Under {self.grouping.min_group_size} patients have a note {phase} the event. A comparison needs "
                    "two groups. Check --event, and the notes' dates."
                )
        groups = choose_groups(self.of_cell, n_patients, self.source.table_with("label"), self.grouping)
        in_order = {phase: place for place, phase in enumerate(_PHASES)}
        return replace(groups, names=_PHASES, of_label=in_order, reference=in_order[groups.names[groups.reference]])


def with_groups(
    by_note: DataFrame, settings: RatesSettings, levels: Levels, groups: Groups, covariates: Sequence[ReadCovariate]
) -> DataFrame:
    """A stage of mentions with each note's `group`, and its `left_out`: a place in `REASONS`, or `USED`."""
    cell = F.col(levels.source.column)
    group = F.coalesce(*(F.when(cell == label, place) for label, place in groups.of_label.items()))
    applies = {
        Exclusion.NO_WORDS: F.col("n_words") == 0,
        Exclusion.NO_LEVEL: cell.isNull() | ~cell.isin(list(levels.of_cell)),
        Exclusion.SMALL_GROUP: group.isNull(),
        Exclusion.BLANK_COVARIATE: reduce(or_, [covariate.is_blank() for covariate in covariates], F.lit(False)),
    }
    if settings.period:
        applies[Exclusion.NO_DATE] = F.col(PERIOD).isNull()
    if settings.event:
        applies[Exclusion.NO_DATE] = ~F.col("is_dated")
        applies[Exclusion.NO_EVENT_DATE] = F.col(EVENT).isNull()
    if settings.author_col:  # a column that was only found must not cost the study any note
        applies[Exclusion.NO_AUTHOR] = F.col(AUTHOR).isNull()
    return by_note.withColumns({"group": group, "left_out": _first_reason(applies)})


def _first_reason(applies: Mapping[Exclusion, Column]) -> Column:
    reasons = [F.when(applies[reason], place) for place, reason in enumerate(REASONS) if reason in applies]
    return F.coalesce(*reasons, F.lit(USED))
