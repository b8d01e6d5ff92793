"""From tokens to the tables of words and pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

import pandas as pd

from notestat.attrition import Exclusion, attrition
from notestat.cooccurrence import tables
from notestat.cooccurrence.blocks import PairBlocks
from notestat.cooccurrence.contrast import MIN_PATIENTS_TO_TEST
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.weights import Weighing
from notestat.disclosure import MinCellSize
from notestat.errors import InputError
from notestat.groups import MIN_GROUP_SIZE, Groups
from notestat.pipeline.anchor import anchor_record, anchor_table
from notestat.pipeline.spellings import commonest_spellings, spellings_of
from notestat.pipeline.tokens import Corpus
from notestat.pipeline.word_contrast import WordCounts, contrast_words
from notestat.run_record import AnchorRecord, CommonShifts, GroupRecord, RunCounts, Spread
from notestat.runs.run import Run
from notestat.runs.settings import PairOptions
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.session.launch import count_cores
from notestat.spark.session.preflight import is_on_this_machine
from notestat.spark.stages.estimates import collect_estimates, estimate_blocks
from notestat.store.stages import Stage
from notestat.text.anchors import Anchor


@dataclass(frozen=True)
class Adjustment:
    """How the groups are made alike. The weights and the covariates are by `patient_id`."""

    patient_weights: pd.Series  # for the pairs
    covariates: pd.DataFrame | None  # for the word test
    has_length: bool  # whether the record's length is adjusted for too


@dataclass(frozen=True)
class EstimatedBlocks:
    """The estimates as Spark left them."""

    vocabulary: list[str]
    blocks: PairBlocks
    stage: Stage
    adjustment: Adjustment | None


@dataclass(frozen=True)
class Pairs:
    vocabulary: list[str]
    groups: Groups
    estimates: Estimates
    # `vocabulary`, `pmi` and `spellings`; with several groups `contrast` and `word_contrast`; with an anchor `anchor`.
    tables: dict[str, pd.DataFrame]
    anchor: AnchorRecord | None
    shifts: CommonShifts
    word_tests: dict[str, str]  # run.json's `word_test`

    def attrition(self, min_cell_size: MinCellSize, n_unused_words: int = 0) -> RunCounts:
        """How many words and pairs are hidden. `n_unused_words` were too rare even to enter the vocabulary."""
        n_words = len(self.vocabulary) + n_unused_words
        n_hidden_words = n_words - len(self.tables["vocabulary"])
        n_pairs = self.estimates.groups.distinct_pairs.sum()
        n_hidden_pairs = n_pairs - min_cell_size.allows(self.estimates.pairs.n_patients).sum()
        return RunCounts(
            words=attrition(n_words, {Exclusion.UNDER_MIN_PATIENTS: n_hidden_words}),
            pairs=attrition(n_pairs, {Exclusion.UNDER_MIN_PATIENTS: n_hidden_pairs}),
        )

    def group_records(self, spreads: Sequence[Spread]) -> dict[str, GroupRecord]:
        """run.json's `groups`. `spreads` has one for each group."""
        records = {}
        for name, total, spread in zip(self.groups.names, self.estimates.groups.itertuples(), spreads, strict=True):
            sizes = {"patients": total.patients_with_pairs, "ordered_pairs": total.n_pairs}
            records[name] = cast(GroupRecord, {**sizes, **spread})
        return records


def with_anchor(frequent: pd.DataFrame, anchor: Anchor | None) -> list[str]:
    """The vocabulary: the `frequent` words, and the anchor however rare it is."""
    words = list(frequent.word)
    return [*words, anchor.token] if anchor and anchor.token not in words else words


def estimate_pairs(
    run: Run,
    settings: PairOptions,
    corpus: Corpus,
    frequent: pd.DataFrame,
    anchor: Anchor | None,
    weighing: Weighing | None = None,
    *,
    adjustment: Adjustment | None = None,
) -> EstimatedBlocks:
    """The PMI of each pair of the `frequent` words, by group. With `weighing`, the stage has the weights too."""
    vocabulary = with_anchor(frequent, anchor)
    n_tokens = int(frequent.n_tokens.sum())
    n_cores = count_cores() if is_on_this_machine(corpus.notes.spark) else None
    blocks = PairBlocks.sized_for(n_tokens=n_tokens, n_words=len(vocabulary), window=settings.window, n_cores=n_cores)
    stage = _estimates_stage(run, settings, corpus, vocabulary, blocks, weighing, adjustment)
    return EstimatedBlocks(vocabulary, blocks, stage, adjustment)


def tabulate_pairs(
    run: Run,
    settings: PairOptions,
    corpus: Corpus,
    estimated: EstimatedBlocks,
    anchor: Anchor | None,
    word_counts: WordCounts | None,
) -> Pairs:
    """The shareable tables. `word_counts` are for the tests of words, so a single group needs none."""
    groups = corpus.notes.groups
    vocabulary = estimated.vocabulary
    estimates = collect_estimates(estimated.stage, estimated.blocks)
    check_pairs_exist(estimates.groups.patients_with_pairs, groups)

    counts_copies = corpus.notes.selection.copies == "keep"
    shareable = {
        "vocabulary": tables.vocabulary_table(estimates.words, vocabulary, settings.min_cell_size),
        "pmi": tables.pmi_table(estimates, vocabulary, groups, settings.min_cell_size, counts_copies=counts_copies),
    }
    shifts = CommonShifts(pairs={}, words={})
    word_tests: dict[str, str] = {}
    if groups.contrasts():
        assert word_counts
        contrasts, shifts, word_tests = _contrast_groups(run, settings, corpus, estimated, estimates, word_counts)
        shareable |= contrasts
    spellings = spellings_of(run, corpus, list(shareable["vocabulary"].word))
    by_stem = commonest_spellings(spellings, ["stem"], settings.min_cell_size)
    shareable["spellings"] = by_stem.rename_axis("word").reset_index()
    if anchor is None:
        return Pairs(vocabulary, groups, estimates, shareable, None, shifts, word_tests)
    by_group = commonest_spellings(spellings, ["group", "stem"], settings.min_cell_size)
    shareable["anchor"] = anchor_table(anchor, shareable["pmi"], groups, by_group)
    of_anchor = estimates.words[estimates.words.word == vocabulary.index(anchor.token)]
    record = anchor_record(anchor, of_anchor, groups, settings.min_cell_size)
    return Pairs(vocabulary, groups, estimates, shareable, record, shifts, word_tests)


def _estimates_stage(
    run: Run,
    settings: PairOptions,
    corpus: Corpus,
    vocabulary: list[str],
    blocks: PairBlocks,
    weighing: Weighing | None,
    adjustment: Adjustment | None,
) -> Stage:
    groups = corpus.notes.groups
    # Every row of a contrast counts towards the q-values, even one that is then hidden.
    min_patients = min(settings.min_patients, MIN_PATIENTS_TO_TEST) if groups.contrasts() else settings.min_patients
    choices = {"window": settings.window, "n_groups": len(groups), "min_patients": min_patients}
    patient_weights = None
    weights_stage = None
    if adjustment:
        by_patient = adjustment.patient_weights.rename("weight").reset_index()
        patient_weights, weights_stage = hand_to_spark(run, corpus.notes.spark, by_patient)
    return spark_stage(
        run,
        "estimates",
        "Estimating pairs",
        [corpus.stage, vocabulary, blocks, choices, weighing, weights_stage],
        lambda: estimate_blocks(
            corpus.batches, vocabulary, blocks, weighing=weighing, patient_weights=patient_weights, **choices
        ),
        packed=True,
    )


def _contrast_groups(
    run: Run,
    settings: PairOptions,
    corpus: Corpus,
    estimated: EstimatedBlocks,
    estimates: Estimates,
    word_counts: WordCounts,
) -> tuple[dict[str, pd.DataFrame], CommonShifts, dict[str, str]]:
    """The shareable tables `contrast` and `word_contrast`, their common shifts, and how words were tested."""
    groups = corpus.notes.groups
    vocabulary = estimated.vocabulary
    adjustment = estimated.adjustment
    pairs, pair_shifts = tables.contrast_table(
        estimates, vocabulary, groups, settings.min_cell_size, removes_shift=settings.removes_shift
    )
    covariates = adjustment.covariates if adjustment else None
    words = contrast_words(
        run,
        corpus,
        vocabulary,
        estimates,
        word_counts,
        covariates=covariates,
        removes_shift=settings.removes_shift,
        adjusts_for_length=bool(adjustment and adjustment.has_length),
    )
    contrasts = {"contrast": pairs, "word_contrast": words.table}
    if not groups.are_levels:  # the other columns' names say which are the cases and the controls
        contrasts = {name: table.drop(columns=["group", "reference"]) for name, table in contrasts.items()}
    return contrasts, CommonShifts(pairs=pair_shifts, words=words.shifts), words.tests


def check_pairs_exist(patients_with_pairs: Iterable[int], groups: Groups) -> None:
    """Raises InputError where a group has too few of them for a standard error."""
    for name, n_patients in zip(groups.names, patients_with_pairs, strict=True):
        if n_patients >= MIN_GROUP_SIZE:
            continue
        who = "A single patient" if n_patients else "No patient"
        if len(groups) > 1:
            who += f" of the {name} group"
        raise InputError(
            f"{who} has a pair of words. Standard errors need two or more such patients; the other notes are empty "
            "or have at most one word of the vocabulary. Add notes, check --text-col, or raise --vocab-size."
        )
