"""From tokens to the tables of pairs: the steps that `pmi` and `predict` share."""

from dataclasses import dataclass

import pandas as pd

from notestat.cooccurrence import tables
from notestat.cooccurrence.blocks import PairBlocks
from notestat.cooccurrence.contrast import MIN_PATIENTS_TO_TEST
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.weights import Weighing
from notestat.errors import InputError
from notestat.pipeline.anchor import anchor_record, anchor_table
from notestat.pipeline.tokens import Corpus
from notestat.runs.run import Run, flow
from notestat.runs.settings import CorpusOptions
from notestat.runs.staging import spark_stage
from notestat.spark.stages.estimates import collect_estimates, estimate_blocks
from notestat.store.run_folder import Record
from notestat.store.stages import Stage
from notestat.text.anchors import Anchor

PAIR_TABLES = ("vocabulary", "pmi", "contrast", "word_contrast", "anchor")


@dataclass(frozen=True)
class Pairs:
    vocabulary: list[str]
    stage: Stage
    found: Estimates
    tables: dict[str, pd.DataFrame]  # by the names of PAIR_TABLES
    anchor: Record | None

    def counts(self, bound: int, n_unused_words: int = 0) -> Record:
        """`n_unused_words` were already left out of the vocabulary for being under the bound."""
        n_words, n_pairs = len(self.vocabulary) + n_unused_words, self.found.groups.distinct_pairs.sum()
        return {
            "words": flow(n_words, under_min_patients=n_words - len(self.tables["vocabulary"])),
            "pairs": flow(n_pairs, under_min_patients=n_pairs - (self.found.pairs.n_patients >= bound).sum()),
        }

    def groups(self, spreads: dict[str, dict[str, float]]) -> Record:
        return {
            name: {"patients": row.patients_with_pairs, "ordered_pairs": row.n_pairs, **spread}
            for (name, spread), row in zip(spreads.items(), self.found.groups.itertuples(), strict=True)
        }


def with_anchor(frequent: pd.DataFrame, anchor: Anchor | None) -> list[str]:
    words = list(frequent.word)
    return [*words, anchor.token] if anchor and anchor.token not in words else words


def estimate_pairs(
    run: Run,
    settings: CorpusOptions,
    corpus: Corpus,
    frequent: pd.DataFrame,
    anchor: Anchor | None,
    weighing: Weighing | None = None,
) -> Pairs:
    groups, bound, vocabulary = corpus.notes.census.group_names, settings.min_patients, with_anchor(frequent, anchor)
    tiling = PairBlocks.sized_for(
        n_tokens=int(frequent.n_tokens.sum()), n_words=len(vocabulary), window=settings.window
    )
    # Every row of the contrast counts towards the q-values, even one that is then hidden.
    min_patients = min(bound, MIN_PATIENTS_TO_TEST) if len(groups) > 1 else bound
    choices = {"window": settings.window, "n_groups": len(groups), "min_patients": min_patients}
    stage = spark_stage(
        run,
        "estimates",
        "Estimating pairs",
        [corpus.stage, vocabulary, tiling, choices, weighing],
        lambda: estimate_blocks(corpus.batches, vocabulary, tiling, weighing=weighing, **choices),
        packed=True,
    )
    found = collect_estimates(stage, tiling)
    _check_pairs_exist(found, groups)

    made = {
        "vocabulary": tables.vocabulary_table(found.words, vocabulary, bound),
        "pmi": tables.pmi_table(found, vocabulary, groups, bound),
    }
    if len(groups) > 1:
        made["contrast"] = tables.contrast_table(found, vocabulary, bound)
        made["word_contrast"] = tables.word_contrast_table(found, vocabulary, bound)
    if anchor is None:
        return Pairs(vocabulary, stage, found, made, None)
    made["anchor"] = anchor_table(run, corpus, anchor, made["pmi"], bound)
    own = found.words[found.words.word == vocabulary.index(anchor.token)]
    return Pairs(vocabulary, stage, found, made, anchor_record(anchor, own, groups, bound))


def _check_pairs_exist(found: Estimates, groups: tuple[str, ...]) -> None:
    for name, n in zip(groups, found.groups.patients_with_pairs, strict=True):
        if n < 2:
            raise InputError(
                f"{'A single' if n else 'No'} patient{'' if name == 'all' else f' of the {name} group'} has a pair "
                "of words. Standard errors need two or more such patients; the other notes are empty or have at "
                "most one word of the vocabulary. Add notes, check --text-col, or raise --vocab-size."
            )
