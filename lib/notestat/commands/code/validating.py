"""All that the validation records decide: denied words, the ensemble's weights, those of descriptions, thresholds."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from notestat.coding.denials import is_dropping_worse
from notestat.coding.descriptions import Descriptions
from notestat.coding.evidence import Evidence
from notestat.coding.labels import evaluation_set
from notestat.coding.linear import count_words
from notestat.coding.model import Coder, DeniedWords
from notestat.coding.scores import Scores
from notestat.coding.stacking import fit_ensemble, mixed
from notestat.coding.tables import patient_numbers
from notestat.commands.code.coders import Trained, TrainingData
from notestat.commands.code.scoring import with_evidence
from notestat.disclosure import MinCellSize
from notestat.metrics.multilabel import best_threshold
from notestat.report.supervised.records import DeniedWordsRecord


@dataclass(frozen=True)
class FitResult:
    coder: Coder
    validation_f1: float
    test_scores: Scores


def with_ensemble(data: TrainingData, linear: Trained, network: Trained, drops_denied: bool) -> Trained:
    """The two, weighted on the validation records as they will be read."""
    members = [member.log_odds("validation", drops_denied) for member in (linear, network)]
    shares = fit_ensemble(members[0], members[1], data.labelled.truth_of("validation"))
    coder = Coder.ensemble_of(linear.coder, network.coder, shares)
    return Trained(coder, lambda *how: mixed(linear.log_odds(*how), network.log_odds(*how), shares))


def decide_on_denied(data: TrainingData, keeping: Trained, dropping: Trained, asked: str) -> DeniedWordsRecord:
    """Whether to code without denied words, as `asked` or else by validation. The two differ only for an ensemble."""
    truth = data.labelled.truth_of("validation")
    with_all = keeping.log_odds("validation", False)
    with_affirmed = dropping.log_odds("validation", True)
    patients = patient_numbers(data.labelled.records_of("validation"))
    is_kept = is_dropping_worse(truth, with_all, with_affirmed, patients) if asked == "auto" else asked == "keep"
    choice: DeniedWords = "keep" if is_kept else "drop"
    _, f1_with_all = best_threshold(truth, with_all)
    _, f1_with_affirmed = best_threshold(truth, with_affirmed)
    return DeniedWordsRecord(choice=choice, validation={"keep": f1_with_all, "drop": f1_with_affirmed})


def with_descriptions(
    data: TrainingData, base: Trained, descriptions: Descriptions, drops_denied: bool, min_cell_size: MinCellSize
) -> Trained:
    """`base` with the evidence of the descriptions. Training weighs their words, and validation the evidence."""
    labelled = data.labelled
    stems = [record.stems[record.stems >= 0] for record in data.records["train"]]
    has_stem = count_words(stems, len(descriptions.stems)) > 0
    training_truth = sparse.csr_array(labelled.truth[np.flatnonzero(labelled.is_in("train"))])
    patients = patient_numbers(labelled.records_of("train"))
    evidence = Evidence.before_fit(
        descriptions, descriptions.stem_weights(has_stem, training_truth, patients, min_cell_size)
    )

    ids = labelled.records_of("validation").index.to_frame(index=False)
    validation = evaluation_set(ids, labelled.labels, descriptions.names.index, descriptions.n_learnt, None)
    validation_stems = [record.stems for record in data.records["validation"]]
    evidence = evidence.fitted(base.log_odds("validation", drops_denied), validation_stems, validation.truth)
    return Trained(base.coder.model_copy(update={"evidence": evidence}), base.log_odds)


def with_threshold(data: TrainingData, trained: Trained, drops_denied: bool) -> FitResult:
    def scores_of(split: str) -> Scores:
        return with_evidence(trained.coder, trained.log_odds(split, drops_denied), data.records[split])

    threshold, f1 = best_threshold(data.labelled.truth_of("validation"), scores_of("validation").learnt)
    return FitResult(trained.coder.model_copy(update={"threshold": threshold}), f1, scores_of("test"))
