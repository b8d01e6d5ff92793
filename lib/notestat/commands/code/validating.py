"""All that the validation records decide: denied words, the ensemble's weights, those of descriptions, thresholds."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
from scipy import sparse

from notestat.coding.denials import Denials, DeniedWords, choose_rule, find_exempt
from notestat.coding.descriptions import Descriptions
from notestat.coding.evaluation import band_edges, bands_of
from notestat.coding.evidence import Evidence
from notestat.coding.labels import evaluation_set
from notestat.coding.linear import count_words
from notestat.coding.model import Coder
from notestat.coding.scores import Scores
from notestat.coding.stacking import fit_ensemble, mixed
from notestat.coding.tables import patient_numbers
from notestat.commands.code.coders import Trained, TrainingData
from notestat.commands.code.scoring import with_evidence
from notestat.commands.code.settings import CodeSettings
from notestat.disclosure import MinCellSize
from notestat.metrics.multilabel import best_threshold
from notestat.report.supervised.records import DeniedWordsRecord


@dataclass(frozen=True)
class FitResult:
    coder: Coder
    validation_f1: float
    test_scores: Scores


@dataclass(frozen=True)
class Validated:
    fits: list[FitResult]  # every model to report; the last is the one to save
    denials: Denials
    denials_record: DeniedWordsRecord | None


def validate(
    settings: CodeSettings, data: TrainingData, members: list[Trained], descriptions: Descriptions | None
) -> Validated:
    """`members` are the baseline, and after it any network or encoder."""
    trained = list(members)
    if settings.method == "ensemble":
        trained.append(_ensemble_of(data, *members))
    denials = Denials("keep", np.zeros(len(data.labelled.codes), bool))
    record = None
    if settings.weighs_denied_words:
        denials, record = _decide_on_denied(data, trained[-1], settings.denied_words)
    if descriptions:
        trained.append(_with_descriptions(data, trained[-1], descriptions, denials, settings.min_cell_size))
    return Validated([_with_threshold(data, model, denials) for model in trained], denials, record)


def _ensemble_of(data: TrainingData, linear: Trained, network: Trained) -> Trained:
    truth = data.labelled.truth_of("validation")
    shares = fit_ensemble(linear.log_odds("validation", False), network.log_odds("validation", False), truth)
    coder = Coder.ensemble_of(linear.coder, network.coder, shares)
    return Trained(coder, lambda *how: mixed(linear.log_odds(*how), network.log_odds(*how), shares))


def _decide_on_denied(
    data: TrainingData, trained: Trained, asked: DeniedWords | Literal["auto"]
) -> tuple[Denials, DeniedWordsRecord]:
    truth = data.labelled.truth_of("validation")
    log_odds = partial(trained.log_odds, "validation")
    is_exempt = find_exempt(data.labelled.codes.index, truth, log_odds)
    patients = patient_numbers(data.labelled.records_of("validation"))
    rule = choose_rule(truth, log_odds, is_exempt, patients) if asked == "auto" else asked
    f1 = {each: best_threshold(truth, Denials(each, is_exempt).apply(log_odds))[1] for each in get_args(DeniedWords)}
    return Denials(rule, is_exempt), DeniedWordsRecord(choice=rule, validation=f1, exempt_codes=int(is_exempt.sum()))


def _with_descriptions(
    data: TrainingData, base: Trained, descriptions: Descriptions, denials: Denials, min_cell_size: MinCellSize
) -> Trained:
    """`base` with the evidence of the descriptions. Training weighs their words, and validation the evidence."""
    labelled = data.labelled
    stems = [record.stems[record.stems >= 0] for record in data.records["train"]]
    has_stem = count_words(stems, len(descriptions.stems)) > 0
    training_truth = sparse.csr_array(labelled.truth[np.flatnonzero(labelled.is_in("train"))])
    patients = patient_numbers(labelled.records_of("train"))
    stem_weights = descriptions.stem_weights(has_stem, training_truth, patients, min_cell_size)
    is_rare = np.array(bands_of(labelled.codes.n_patients, band_edges(min_cell_size))) == "rare"
    evidence = Evidence.before_fit(descriptions, stem_weights, is_rare)

    ids = labelled.records_of("validation").index.to_frame(index=False)
    validation = evaluation_set(ids, labelled.labels, descriptions.names.index, descriptions.n_learnt, None)
    validation_stems = [record.stems for record in data.records["validation"]]
    evidence = evidence.fitted(denials.apply(partial(base.log_odds, "validation")), validation_stems, validation.truth)
    return Trained(base.coder.model_copy(update={"evidence": evidence}), base.log_odds)


def _with_threshold(data: TrainingData, trained: Trained, denials: Denials) -> FitResult:
    def scores_of(split: str) -> Scores:
        return with_evidence(trained.coder, denials.apply(partial(trained.log_odds, split)), data.records[split])

    threshold, f1 = best_threshold(data.labelled.truth_of("validation"), scores_of("validation").learnt)
    return FitResult(trained.coder.model_copy(update={"threshold": threshold}), f1, scores_of("test"))
