"""From the notes to the rows that are fitted: their groups, their covariates, and who is left out."""

from dataclasses import dataclass, replace

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.commands.rates.columns import ReadCovariate, count_cells, read_covariates
from notestat.commands.rates.groups import Levels, with_groups
from notestat.commands.rates.notes import AUTHOR
from notestat.commands.rates.settings import AFTER, BEFORE, EVENT, PERIOD, RatesSettings
from notestat.commands.rates.sources import Inputs
from notestat.errors import InputError
from notestat.groups import Groups
from notestat.pipeline.mentions import Mentions, find_mentions
from notestat.pipeline.notes import Notes
from notestat.rate_models.description import USED, Description
from notestat.rate_models.rows import covariate_column
from notestat.report.rates.record import ANY_CONCEPT
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import RECORD_LENGTH
from notestat.spark.stages.rate_fits import collect_description, describe_study
from notestat.spark.stages.rate_rows import BlockPlan, gather_blocks
from notestat.spark.transfer import driver, parquet
from notestat.store.stages import Stage

# With the notes and the groups, these options decide what the blocks and their description hold.
_SHAPE_THE_ROWS = {"categorical", "decimal", "author_col", "any_concept", "min_patients"}


@dataclass(frozen=True)
class Study:
    used: Mentions  # of the notes that are fitted, each in its group
    outcomes: list[str]  # the concepts
    covariates: list[ReadCovariate]
    periods: list[str]
    has_rates_by_period: bool
    blocks: DataFrame
    stage: Stage  # of the blocks
    description: Description
    table_one: pd.DataFrame

    @property
    def groups(self) -> Groups:
        return self.used.notes.groups

    @property
    def uses_authors(self) -> bool:
        """One author alone cannot be left out."""
        return self.description.n_authors > 1


def prepare_study(run: Run, settings: RatesSettings, inputs: Inputs, notes: Notes) -> Study:
    """What is wrong with the cells shows before the long pass over the text."""
    time_column = PERIOD if settings.period else EVENT
    columns = [source.column for source in [inputs.by, *inputs.covariates] if source.column != RECORD_LENGTH]
    cells = count_cells(run, notes, [*columns, time_column] if settings.period or settings.event else columns)
    periods = _list_periods(settings, notes, cells.get(time_column))
    levels = Levels.of(settings, inputs.by, cells[inputs.by.column])
    by_level = cells[inputs.by.column].assign(level=lambda counted: counted.cell.map(levels.of_cell))
    groups = levels.groups(by_level.groupby("level").n_patients.sum())
    covariates = read_covariates(run, settings, inputs.covariates, cells)

    mentions = find_mentions(run, notes, inputs.listed, finds_copies=True, lists_mentions=inputs.review is not None)
    gatherer = _Gatherer(run, settings, mentions, levels, covariates, periods, time_column)
    study = gatherer.gather(groups)
    # Notes that are left out can take a group under its minimum size, or make another one the largest.
    groups_left = levels.groups(pd.Series(study.description.n_patients, groups.names))
    return study if groups_left == groups else gatherer.gather(groups_left)


def _list_periods(settings: RatesSettings, notes: Notes, cells: pd.DataFrame | None) -> list[str]:
    if cells is None:
        return []
    periods = [cell for cell in cells.cell if cell]
    if not periods:
        flag = "--period" if settings.period else "--event"
        of_event = ", or the event's date is" if settings.event and not settings.event_day else ""
        raise InputError(
            f"{notes.table.describe_column('date')} is blank for every note{of_event}. {flag} goes by dates. Name "
            f"another column, or leave out {flag}."
        )
    return periods if settings.period else [BEFORE, AFTER]


@dataclass(frozen=True)
class _Gatherer:
    run: Run
    settings: RatesSettings
    mentions: Mentions
    levels: Levels
    covariates: list[ReadCovariate]
    periods: list[str]
    time_column: str

    def gather(self, groups: Groups) -> Study:
        settings = self.settings
        concepts = self.mentions.terms.concepts().to_pylist()
        plan = BlockPlan(len(concepts), settings.any_concept, [each.read for each in self.covariates], self.periods)
        marked = with_groups(self.mentions.by_note, settings, self.levels, groups, self.covariates)
        lazy_blocks = gather_blocks(marked.withColumns(self._block_columns()), plan)
        inputs = [self.mentions.stage, groups, settings.model_dump(include=_SHAPE_THE_ROWS)]
        stage = spark_stage(self.run, "rows", "Gathering the rows", inputs, lambda: lazy_blocks, packed=True)
        _check_cells_were_read(stage)
        blocks = parquet.read_like(lazy_blocks, stage.folder)

        variables = [covariate.variable for covariate in self.covariates]
        describing = describe_study(blocks, plan.n_outcomes, groups, variables, settings.min_cell_size)
        described = spark_stage(self.run, "groups", "Describing the groups", stage, lambda: describing)
        description, table_one = collect_description(described)
        n_notes = description.n_notes + sum(description.notes_left_out.values())
        driver.check_complete(stage, n_notes, self.mentions.notes.n_notes, "notes")
        _check_some_are_left(description)

        notes = replace(self.mentions.notes, groups=groups)
        by_note = marked.where(F.col("left_out") == USED).drop("left_out")
        return Study(
            used=replace(self.mentions, notes=notes, by_note=by_note, stage=stage),
            outcomes=[*concepts, ANY_CONCEPT] if settings.any_concept else concepts,
            covariates=self.covariates,
            periods=self.periods,
            has_rates_by_period=bool(self.periods) and self.levels.source.column != self.time_column,
            blocks=blocks,
            stage=stage,
            description=description,
            table_one=table_one,
        )

    def _block_columns(self) -> dict[str, Column]:
        """Under the names that `gather_blocks` takes."""
        columns = {"author_id": F.col(AUTHOR), "period": F.col(self.time_column)}
        for place, covariate in enumerate(self.covariates):
            if covariate.read:
                columns[covariate_column(place)] = F.col(covariate.source.column)
        return columns


def _check_cells_were_read(stage: Stage) -> None:
    for batch in driver.stream(stage, ["unread"]):
        for message in batch["unread"].drop_null().to_pylist():
            raise InputError(message)


def _check_some_are_left(description: Description) -> None:
    if not description.n_notes:
        reasons = ", ".join(f"{n:,} {reason.label}" for reason, n in description.notes_left_out.items())
        raise InputError(
            f"Every note is left out: {reasons}. There is nothing to fit. Fill in the blanks, or use fewer columns."
        )
