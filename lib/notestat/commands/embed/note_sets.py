"""Several sets of notes as one: their tokens together, and their counts added up. An id in two sets is one patient."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.attrition import Attrition, Exclusion, attrition
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.tokens import Corpus, token_attrition, word_use
from notestat.run_record import Copies, RunCounts
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.transfer import driver
from notestat.store.stages import fingerprint


def join_corpora(corpora: list[Corpus]) -> Corpus:
    """One corpus with all the token batches, for steps that read those alone. The rest of it is the first set's."""
    stages = [corpus.stage for corpus in corpora]
    stage = replace(stages[0], fingerprint=fingerprint(stages))
    return replace(corpora[0], stage=stage, batches=_union(corpus.batches for corpus in corpora))


def set_attrition(run: Run, corpora: list[Corpus], n_tokens_used: int) -> RunCounts:
    """What became of the notes, patients and tokens. With several sets, `sets` has each one's notes and patients."""
    each_set = [token_attrition([corpus], n_tokens_used) | patient_attrition(corpus.notes) for corpus in corpora]
    if len(each_set) == 1:
        return each_set[0]

    total = RunCounts(
        notes=_added(counts["notes"] for counts in each_set),
        patients=attrition(_count_patients(run, corpora)),
        copies=Copies(
            repeats=sum(counts["copies"]["repeats"] for counts in each_set),
            shared=sum(counts["copies"]["shared"] for counts in each_set),
        ),
        markup=sum(counts["markup"] for counts in each_set),
        sets=[RunCounts(layout=one["layout"], notes=one["notes"], patients=one["patients"]) for one in each_set],
        skipped_lines=_skipped_lines(each_set),
    )
    if troubles := sum((Counter(counts.get("text", {})) for counts in each_set), Counter[str]()):
        total["text"] = dict(troubles)
    if any("rows" in counts for counts in each_set):
        # In a set whose notes are not split into lines, a row is a note.
        total["rows"] = _added(counts.get("rows", attrition(counts["notes"]["read"])) for counts in each_set)
    return total | word_use(corpora, n_tokens_used)


def _count_patients(run: Run, corpora: list[Corpus]) -> int:
    """The number of distinct ids among the notes that count."""
    ids = _union(corpus.notes.frame.select("patient_id") for corpus in corpora)
    inputs = [corpus.stage for corpus in corpora]
    stage = spark_stage(run, "patients", "", inputs, lambda: ids.agg(F.count_distinct("patient_id").alias("n")))
    return int(driver.collect(stage, "counts").n[0])


def _added(accounts: Iterable[Attrition]) -> Attrition:
    n_read = 0
    exclusions = []
    for account in accounts:
        n_read += account["read"]
        exclusions.append({Exclusion(reason): n for reason, n in account["left_out"].items()})
    return attrition(n_read, *exclusions)


def _skipped_lines(each_set: list[RunCounts]) -> dict[str, dict[str, int]]:
    """By file, with its set's number, as in `notes 2`."""
    skipped_lines = {}
    for number, counts in enumerate(each_set, start=1):
        for role, lines in counts["skipped_lines"].items():
            skipped_lines[f"{role} {number}"] = lines
    return skipped_lines


def _union(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda first, second: first.union(second), frames)
