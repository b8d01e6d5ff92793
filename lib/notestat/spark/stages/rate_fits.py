"""From blocks of notes to a study's description and its estimates, both made on the workers.

The concepts are dealt into shards. A shard gets every row with the mentions of its own concepts, so nothing is
broadcast, a fit needs no further pass through Spark, and the driver gets only what is estimated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from threadpoolctl import threadpool_limits

from notestat.attrition import Exclusion
from notestat.disclosure import MinCellSize
from notestat.groups import Groups
from notestat.rate_models.description import REASONS, USED, Description, describe
from notestat.rate_models.estimates import Model, estimate
from notestat.rate_models.rows import NO_AUTHOR
from notestat.rate_models.table_one import TableOne, Variable
from notestat.spark.stages.rate_rows import BLOCK_TABLES, NamedRows
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import map_batches
from notestat.spark.transfer.packing import one_row, unpack
from notestat.spark.transfer.spill_files import PIECES, SpillFile, in_pieces, map_spill_files
from notestat.store.stages import Stage

_DESCRIBED = pa.schema({"description": pa.string(), "table_one": pa.binary()})
_ESTIMATES = pa.schema({"shard": pa.int32(), "estimates": pa.binary()})
_ANY_TYPES = [None] * len(BLOCK_TABLES)
_NO_CONCEPTS = slice(0, 0)
# Each shard sends the rows through the shuffle again, so there are few. These numbers suit 2, 4, 8 or 16 cores.
_SHARD_COUNTS = (1, 2, 4, 8, 16)
_CELLS_A_SHARD = 8_000_000  # notes times concepts: about ten seconds


def describe_study(
    blocks: DataFrame, n_outcomes: int, groups: Groups, covariates: Sequence[Variable], min_cell_size: MinCellSize
) -> DataFrame:
    """One row, for `collect_description`. Lazy."""

    def send(rows: pa.Table) -> Iterator[pa.Table]:
        for sender, block in _each_block(rows, n_outcomes):
            yield in_pieces(block.as_tables(_NO_CONCEPTS), key=0, sender=sender)

    def describe_all(spill_file: SpillFile) -> Iterator[pa.Table]:
        rows = NamedRows.from_tables(spill_file.read(_ANY_TYPES), 0).rows
        description = describe(rows, groups, [covariate.levels is not None for covariate in covariates])
        table = pd.DataFrame()
        if description.redundancy:
            notes = rows.frame
            blanks = notes[notes.left_out == REASONS.index(Exclusion.BLANK_COVARIATE)]
            table = TableOne(notes[notes.left_out == USED], blanks, groups, min_cell_size).build(covariates)
        yield one_row(description=description.model_dump_json(), table_one=_as_arrow(table))

    return map_spill_files(map_batches(blocks.drop("ids"), send, PIECES), describe_all, _DESCRIBED)


def collect_description(stage: Stage) -> tuple[Description, pd.DataFrame]:
    """With Table 1, which is empty if a group has no note."""
    rows = driver.collect(stage, "descriptions")
    driver.check_complete(stage, len(rows), 1, "descriptions of the study")
    return Description.model_validate_json(rows.description[0]), unpack(pa.scalar(rows.table_one[0])).to_pandas()


@dataclass(frozen=True)
class FitPlan:
    """Concept `k` is number `k // n_shards` of the shard `k % n_shards`."""

    model: Model
    n_outcomes: int
    n_notes: int
    uses_authors: bool

    @property
    def n_shards(self) -> int:
        enough = (n for n in _SHARD_COUNTS if n * _CELLS_A_SHARD >= self.n_notes * self.n_outcomes)
        return min(next(enough, _SHARD_COUNTS[-1]), self.n_outcomes)


def fit_concepts(blocks: DataFrame, plan: FitPlan) -> DataFrame:
    """A row for each shard, for `collect_estimates`. Lazy."""

    def send_to_shards(rows: pa.Table) -> Iterator[pa.Table]:
        for sender, block in _each_block(rows, plan.n_outcomes):
            used = block.used().rows
            if not len(used):
                continue
            if not plan.uses_authors:
                used = replace(used, frame=used.frame.assign(author=NO_AUTHOR))
            summed = NamedRows(used.summed(), block.authors)
            for shard in range(plan.n_shards):
                yield in_pieces(summed.as_tables(slice(shard, None, plan.n_shards)), key=shard, sender=sender)

    def fit_shard(spill_file: SpillFile) -> Iterator[pa.Table]:
        concepts = range(spill_file.key, plan.n_outcomes, plan.n_shards)
        rows = NamedRows.from_tables(spill_file.read(_ANY_TYPES), len(concepts)).rows
        with threadpool_limits(1):  # every core has a task of its own
            estimates = estimate(rows, plan.model)
        estimates["concept"] = estimates.concept.map(dict(enumerate(concepts)))
        yield one_row(shard=spill_file.key, estimates=_as_arrow(estimates))

    return map_spill_files(map_batches(blocks.drop("ids"), send_to_shards, PIECES), fit_shard, _ESTIMATES)


def collect_estimates(stage: Stage, plan: FitPlan) -> pd.DataFrame:
    estimates = driver.collect_packed(stage, "estimates", key="shard").to_pandas()
    driver.check_complete(stage, estimates.concept.nunique(), plan.n_outcomes, "concepts")
    return estimates


def _each_block(blocks: pa.Table, n_outcomes: int) -> Iterator[tuple[str, NamedRows]]:
    for place in range(len(blocks)):
        yield blocks["sender"][place].as_py(), NamedRows.from_block(blocks.slice(place, 1), n_outcomes)


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
