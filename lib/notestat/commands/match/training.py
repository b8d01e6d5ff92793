"""Training the matchers: from the files of pairs to the saved model and its evaluation."""

from typing import cast

import numpy as np
import pandas as pd

from notestat.commands.match.matchers import Matcher, ScoredPairs, TrainingData, fit_matcher
from notestat.commands.match.pairs import PairFiles, overlap_warnings, pair_attrition, split_pairs
from notestat.commands.match.saved import save_matcher
from notestat.commands.match.settings import MatchSettings
from notestat.inputs.table import Table
from notestat.matching.features import FeatureExtractor
from notestat.matching.sentences import Sentences
from notestat.metrics import correlation, resampled
from notestat.metrics.pair_jackknife import PairJackknife
from notestat.pipeline import supervised
from notestat.pipeline.vectors import VectorSet, open_vectors
from notestat.report.supervised.records import SplitSize, TaskRecord, TrainingRecord
from notestat.runs.run import Run
from notestat.schema import Floats
from notestat.store.location import Location

_ROLES = {"train": "training pairs", "validation": "validation pairs", "test": "test pairs"}


def train_matchers(
    run: Run, settings: MatchSettings, files: PairFiles
) -> tuple[TrainingRecord, dict[str, pd.DataFrame]]:
    """run.json and the result's tables, once the model is written."""
    _warn_of_unused(run, settings, files)
    splits = split_pairs(files, settings.seed)
    run.warn(*overlap_warnings(splits["train"], splits["test"]))
    encoder = supervised.open_encoder(run, settings)
    vector_set = _read_vectors(run, settings)
    training = _as_scored(splits["train"], vector_set)
    validation = _as_scored(splits["validation"], vector_set)
    test = _as_scored(splits["test"], vector_set)
    vectors_record = None
    if settings.vectors and vector_set:
        vectors_record = supervised.describe_vectors(run, settings.vectors, vector_set, training.sentences.coverage())

    data = TrainingData(training, validation, FeatureExtractor.learn(training.sentences))
    matchers = {method: fit_matcher(run, settings, method, data, encoder) for method in settings.methods()}
    saved = matchers[settings.saved_method]
    save_matcher(run.writer, saved, vector_set, settings.pretrained)

    validation_spearman = {}
    test_predictions = {}
    with run.progress.step("Evaluating"):
        for method, matcher in matchers.items():
            predicted = matcher.score(validation.sentences, settings.device, encoder)
            validation_spearman[method] = _spearman(validation.scores, predicted)
            test_predictions[method] = matcher.score(test.sentences, settings.device, encoder)

    record = cast(TrainingRecord, run.base_record("match"))
    record["counts"] = pair_attrition(files)
    record["task"] = _task_record(saved, splits, validation_spearman)
    record["vectors"] = vectors_record
    if vector_set and vector_set.vectors.subwords:
        each_split = [pairs.sentences.words_by_subwords() for pairs in (training, validation, test)]
        record["words_by_subwords"] = len(set().union(*each_split))
    return record, _evaluate(record, splits["test"], test_predictions, files["test"].table)


def _warn_of_unused(run: Run, settings: MatchSettings, files: PairFiles) -> None:
    instead = "The files alone decide what a pair is used for. Give each split in a file of its own."
    if "validation" not in files:
        instead += " With no --validation, those pairs were drawn at random from training."
    for split, file in files.items():
        supervised.warn_of_split_column(run, file.table, _ROLES[split], instead)
    if settings.method == "esim":
        return
    run.warn_unused(*supervised.SCHEDULE_OPTIONS, because="no network was trained: that takes --method esim")
    if not settings.pretrained:
        run.warn_unused("device", because=f"{settings.saved_method} does not run in torch")
    if "validation" in files:
        run.warn_unused("seed", because="with --validation and no network, nothing is drawn")


def _read_vectors(run: Run, settings: MatchSettings) -> VectorSet | None:
    if not settings.vectors:
        return None
    with run.progress.step("Reading the vectors"):
        vector_set = open_vectors(settings.vectors, settings.encoding, with_subwords=True)
    run.warn(*vector_set.subword_warnings(Location.parse(settings.vectors)))
    return vector_set


def _as_scored(pairs: pd.DataFrame, vector_set: VectorSet | None) -> ScoredPairs:
    vectors = vector_set.vectors if vector_set else None
    return ScoredPairs(Sentences.of(pairs, vectors), pairs.score.to_numpy(float))


def _spearman(scores: Floats, predicted: Floats) -> float | None:
    """Spearman's correlation, or None where either is constant."""
    equal_weights = np.ones((1, len(scores)))
    value = correlation.correlations(scores, predicted[np.newaxis], equal_weights)[0, 0, 0]
    return None if np.isnan(value) else float(value)


def _task_record(saved: Matcher, splits: dict[str, pd.DataFrame], validation: dict[str, float | None]) -> TaskRecord:
    return TaskRecord(
        method=saved.method,
        baseline="tfidf",
        # With the method of the draws, since an earlier release's bootstrap draws do not pair with them.
        test_digest=resampled.digest_of(["jackknife", *splits["test"].to_numpy().ravel()]),
        split={split: SplitSize(records=len(pairs)) for split, pairs in splits.items()},
        validation=validation,
        history=saved.history,
    )


def _evaluate(
    record: TrainingRecord, test: pd.DataFrame, predicted: dict[str, Floats], source: Table
) -> dict[str, pd.DataFrame]:
    """The result's tables. `predicted` is by method."""
    tables = supervised.evaluation_tables(record, _with_draws(test, predicted), source)
    predictions = test.assign(prediction=predicted[record["task"]["method"]], **predicted).sort_index()
    return tables | {"predictions": predictions.reset_index(names="row")}


def _with_draws(test: pd.DataFrame, predicted: dict[str, Floats]) -> dict[str, dict[str, Floats]]:
    """By method and then by metric: its value, followed by the draws that give its interval."""
    predictors = np.array(list(predicted.values()))
    jackknife = PairJackknife.of(test.score.to_numpy(float), predictors, list(test.sentence_1), list(test.sentence_2))
    draws = jackknife.draws(resampled.DRAWS_SEED)
    by_method: dict[str, dict[str, Floats]] = {method: {} for method in predicted}
    for row, metric in enumerate(correlation.METRICS):
        for column, method in enumerate(predicted):
            by_method[method][metric] = np.append(jackknife.values[row, column], draws[row, column])
    return by_method
