"""`notestat match`."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from notestat.commands.match import matchers
from notestat.errors import InputError, plural
from notestat.inputs.cells import Decimal
from notestat.inputs.tables.sentence_pairs import SENTENCES, SentencePairs, read_sentence_pairs
from notestat.matching.features import Background
from notestat.matching.sentences import Sentences
from notestat.metrics import correlation, resampled
from notestat.neural.extras import check_extras
from notestat.pipeline import notes as intake
from notestat.pipeline import scores as scoring
from notestat.pipeline import supervised as tasks
from notestat.pipeline.networks import NetworkOptions, about_vectors, paths
from notestat.pipeline.vectors import open_vectors
from notestat.report.supervised.page import task_page
from notestat.report.supervised.summary import match_summary
from notestat.runs.command import Topic, command
from notestat.runs.options import Encoding, TableGiven, TwoNames
from notestat.runs.run import Run, flow, start_run_old
from notestat.runs.settings import RunOptions
from notestat.schema import Floats
from notestat.store.location import Location
from notestat.store.model_folder import find_model
from notestat.store.run_folder import REPORT, Record, read_table

_MIN_PAIRS = {"train": 20, "validation": 3, "test": 5}
_VALIDATION_SHARE = 0.1


class MatchSettings(NetworkOptions, RunOptions):
    by_position: ClassVar = ("pairs",)

    pairs: TableGiven = Field(description="Pairs of sentences: with scores to train on, or with --model to be scored.")
    test: TableGiven = Field(None, description="The scored pairs to judge the models by.")
    validation: TableGiven = Field(
        None, description="Scored pairs to tune by. By default a tenth of the training pairs."
    )
    method: Literal["tfidf", "cosine", "blend", "esim"] | None = Field(
        None, description="The model to save. By default blend, or with --pretrained that. tfidf runs every time."
    )
    sentence_cols: TwoNames = Field([], description="The two columns of sentences, where the header has unusual names.")
    score_col: str | None = Field(None, description="The column of scores, likewise.")
    decimal: Decimal | None = Field(None, description="The scores' decimal mark, where 1,250 leaves it open.")
    encoding: Encoding = "utf-8"

    @model_validator(mode="after")
    def _agree(self) -> Self:
        self.check_only_applies("test", "validation", "method")
        if not self.model and self.test is None:
            raise InputError("--test is missing. A model is judged on pairs that it did not learn from. Add some.")
        if self.method == "cosine" and not self.vectors:
            raise InputError("--method cosine has no vectors. It compares the means of word vectors. Add --vectors.")
        return self


@dataclass(frozen=True, repr=False, eq=False)
class MatchResult(tasks.TaskResult):
    """After `--model`, all but `predictions` are None."""

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        tables = {name: read_table(folder, record, file) for name, file in tasks.TASK_FILES.items()}
        return cls(str(folder), record, **tables)

    def summary(self) -> str:
        return match_summary(self.record, self.folder, self.metrics, self.comparisons)


def open_inputs(settings: MatchSettings) -> dict[str, SentencePairs]:
    network = "esim" if settings.method == "esim" else None
    check_extras(network=network, is_pretrained=bool(settings.pretrained), device=settings.device)
    given = {
        "all" if settings.model else "train": settings.pairs,
        **{s: getattr(settings, s) for s in ("validation", "test")},
    }
    choices = settings.model_dump(include={"sentence_cols", "score_col", "decimal", "encoding"})
    return {
        split: read_sentence_pairs(table, "pairs", has_scores=not settings.model, **choices)
        for split, table in given.items()
        if table is not None
    }


@command(MatchSettings, Topic.SUPERVISED, check=open_inputs)
def match(settings: MatchSettings) -> MatchResult:
    """Learn to score how alike two sentences are, or apply a saved model."""
    files = open_inputs(settings)
    saved = find_model(Location.parse(settings.model), matchers.KIND) if settings.model else None
    inputs = [
        *intake.locations(*(own.table for own in files.values())),
        *paths(settings.vectors),
        *filter(None, [saved]),
    ]
    with start_run_old(
        settings, [REPORT, matchers.FOLDER, tasks.PREDICTIONS, *tasks.TASK_FILES.values()], inputs
    ) as run:
        record = _apply(run, settings, files, saved) if saved else _train(run, settings, files)
        return MatchResult._load(run.writer.folder, run.writer.finish(record))


def _train(run: Run, settings: MatchSettings, files: dict[str, SentencePairs]) -> Record:
    parts, encoder = _split(files, settings.seed), tasks.open_encoder(run, settings)
    method, vectors, about, warnings = (
        settings.method or ("pretrained" if encoder else "blend"),
        None,
        None,
        list[str](),
    )
    if settings.vectors:
        with run.progress.step("Reading the vectors"):
            vectors = open_vectors(settings.vectors, settings.encoding)
    training, validation, test = (
        (Sentences.of(parts[split], vectors.vectors if vectors else None), parts[split].score.to_numpy(float))
        for split in _MIN_PAIRS
    )
    if settings.vectors and vectors:
        about, warnings = about_vectors(settings.vectors, vectors, training[0].coverage())

    names, background = (
        ["tfidf", *["cosine"] * bool(vectors), *["pretrained"] * bool(encoder)],
        Background.learn(training[0]),
    )
    fits = {
        name: matchers.fit(run, name, background, training, validation, settings.schedule(), encoder)
        for name in dict.fromkeys([*names, method])
    }
    matchers.save_matcher(run.writer, fits[method], vectors, settings.pretrained)
    with run.progress.step("Judging"):
        in_validation, in_test = (
            {name: fit.score(own[0], settings.device, encoder) for name, fit in fits.items()}
            for own in (validation, test)
        )
    task = {
        "method": method,
        "baseline": "tfidf",
        "test_digest": resampled.digest_of(parts["test"].to_numpy().ravel()),
        "split": {split: {"records": len(own)} for split, own in parts.items()},
        "validation": {name: _spearman(validation[1], own) for name, own in in_validation.items()},
        "history": fits[method].history,
    }
    record = run.record("match", counts=_counts(files), task=task, vectors=about, warnings=warnings + _overlap(parts))
    _write_results(run, record, parts["test"], in_test, scoring.dataset_name(files["test"].table))
    return record


def _write_results(run: Run, record: Record, test: pd.DataFrame, predicted: dict[str, Floats], dataset: str) -> None:
    values, draws = correlation.bootstrap(
        test.score.to_numpy(float), np.array([*predicted.values()]), resampled.DRAWS_SEED
    )
    found = {
        name: {metric: np.append(values[m, at], draws[m, at]) for m, metric in enumerate(correlation.METRICS)}
        for at, name in enumerate(predicted)
    }
    made = tasks.judged_tables(record, found, len(test), dataset)
    for name, file in tasks.TASK_FILES.items():
        run.writer.write_table(file, made[name])
    predictions = test.assign(prediction=predicted[record["task"]["method"]], **predicted).sort_index()
    run.writer.write_table(tasks.PREDICTIONS, predictions.reset_index(names="row"))
    run.writer.write_text(REPORT, task_page(record, made | {"predictions": predictions}))


def _apply(run: Run, settings: MatchSettings, files: dict[str, SentencePairs], saved: Location) -> Record:
    (matcher, vectors, pretrained), pairs = matchers.load_matcher(saved), files["all"].pairs
    network = "esim" if matcher.method == "esim" else None
    check_extras(network=network, is_pretrained=bool(pretrained), device=settings.device)
    if encoder := tasks.open_encoder(run, settings, pretrained) if pretrained else None:
        encoder.check_is(matcher.weights["probe"])
    with run.progress.step("Scoring"):
        scores = matcher.score(Sentences.of(pairs, vectors), settings.device, encoder)
    run.writer.write_table(tasks.PREDICTIONS, pairs.assign(prediction=scores).reset_index(names="row"))
    return run.record("match", counts=_counts(files), applied={"method": matcher.method}, warnings=[])


def _split(files: dict[str, SentencePairs], seed: int) -> dict[str, pd.DataFrame]:
    # In one order, so that the rows' order changes nothing.
    parts = {split: own.pairs.sort_values([*SENTENCES, "score"]) for split, own in files.items()}
    if "validation" not in parts:
        n_pairs = len(parts["train"])
        n_held_out = max(round(_VALIDATION_SHARE * n_pairs), _MIN_PAIRS["validation"])
        is_held_out = np.random.default_rng(seed).permutation(n_pairs) < n_held_out
        parts |= {"train": parts["train"][~is_held_out], "validation": parts["train"][is_held_out]}
    for split, fewest in _MIN_PAIRS.items():
        if len(parts[split]) < fewest:
            raise InputError(
                f"The {split} set has {plural(len(parts[split]), 'pair', 'pairs')}: too few. "
                f"It needs {fewest} or more. Add pairs."
            )
        if split != "validation" and parts[split].score.nunique() == 1:
            raise InputError(
                f"All the {split} pairs have the same score. Nothing correlates with a constant. Check --score-col."
            )
    return parts


def _spearman(scores: Floats, predicted: Floats) -> float | None:
    value = correlation.correlations(scores, predicted[None], np.ones((1, len(scores))))[0, 0, 0]
    return None if np.isnan(value) else float(value)


def _overlap(parts: dict[str, pd.DataFrame]) -> list[str]:
    training, test = ([*map(frozenset, parts[split][SENTENCES].to_numpy())] for split in ("train", "test"))
    n = pd.Series(test).isin(set(training)).sum()
    said = f"{plural(n, 'test pair is', 'test pairs are')} in training too, which flatters a trained model."
    return [said] * bool(n)


def _counts(files: dict[str, SentencePairs]) -> Record:
    flows = {
        f"{s}_pairs": flow(len(own.pairs) + own.n_incomplete, blank_cell=own.n_incomplete) for s, own in files.items()
    }
    return flows | {"skipped_lines": {f"{s.replace('all', 'pairs')}": own.skipped_lines for s, own in files.items()}}
