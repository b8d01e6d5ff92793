"""The stages of a review. The driver gets only the first few mentions of each stratum, and the strata's sizes."""

from dataclasses import dataclass

import pandas as pd

from notestat.pipeline.mentions import Mentions
from notestat.review.stamp import digest_of
from notestat.runs.run import Run
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.stages import review
from notestat.spark.transfer import driver
from notestat.text.terms.assertion import ASSERTIONS

_FEWER = "Draw fewer with --review, or group the terms into fewer concepts."


@dataclass(frozen=True, eq=False)
class Population:
    candidates: pd.DataFrame  # as review/sample.py has them
    cells: pd.DataFrame  # as review/ppv.py has them, with each one's `n_patients`
    strata: pd.DataFrame  # with each one's `n_patients`
    notes_digest: str  # of all that were read, so that a cohort does not change it


def survey(run: Run, found: Mentions, seed: int, size: int, listed: list[str]) -> Population:
    """The candidates include the `listed` items, wherever their lots put them."""
    read = found.notes
    names = found.terms.concepts().to_pandas()
    concepts, _ = hand_to_spark(run, read.spark, names.rename("concept").rename_axis("place").reset_index())
    mentions = review.mentions_with_lots(found.by_note, concepts, seed)
    also = hand_to_spark(run, read.spark, pd.DataFrame({"item": listed}))[0] if listed else None

    inputs = [found.stage, seed, size, listed]
    first = spark_stage(run, "lots", "Drawing a sample", inputs, lambda: review.first_in_strata(mentions, size, also))
    sizes = spark_stage(run, "strata", "Sizing its strata", found.stage, lambda: review.count_cells(mentions))
    total = spark_stage(run, "digest", "Stamping it", read.fingerprint, lambda: review.sum_of_hashes(read.every_note))

    group_names = dict(enumerate(read.groups.names))
    candidates = driver.collect(first, "mentions to draw from", _FEWER)
    cells = driver.collect(sizes, "strata", _FEWER)
    cells = cells.assign(order=cells.assertion.map(ASSERTIONS.index)).sort_values(["place", "order", "group"])
    cells = cells.assign(group=cells.group.map(group_names))
    return Population(
        candidates=candidates.assign(group=candidates.group.map(group_names)),
        cells=cells.loc[cells.group.notna(), ["concept", "assertion", "group", "n_mentions", "n_patients"]],
        strata=cells.loc[cells.group.isna(), ["concept", "assertion", "n_patients"]],
        notes_digest=digest_of(driver.collect(total, "digests").total),
    )


def cut_out_passages(run: Run, found: Mentions, sample: pd.DataFrame) -> pd.DataFrame:
    """Each `item` of the sample with its `before`, `match` and `after`."""
    read = found.notes
    items, lookup = hand_to_spark(run, read.spark, sample[["item", "patient_id", "text_hash", "start", "end"]])
    inputs = [read.fingerprint, lookup]
    stage = spark_stage(run, "passages", "Cutting out its passages", inputs, lambda: review.cut_out(read.frame, items))
    passages = driver.collect(stage, "passages")
    driver.check_complete(stage, len(passages), len(sample), "passages")
    return passages
