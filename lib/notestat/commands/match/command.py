"""`notestat match`."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, cast

import pandas as pd

from notestat.commands.match.pairs import PairFiles, pair_attrition, read_pair_files
from notestat.commands.match.saved import FOLDER, SavedMatcher, load_matcher
from notestat.commands.match.settings import MatchSettings
from notestat.commands.match.training import train_matchers
from notestat.matching.sentences import Sentences
from notestat.neural.extras import check_extras
from notestat.pipeline.subwords import SUBWORDS_FILE
from notestat.pipeline.supervised import PREDICTIONS, TaskResult, open_encoder, warn_of_training_options
from notestat.report.contents import Report
from notestat.report.supervised.page import match_report
from notestat.report.supervised.records import AppliedMatcher, AppliedMatcherRecord, TrainingRecord
from notestat.report.supervised.summary import applied_matcher_summary, match_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Stored
from notestat.runs.run import Run, start_run
from notestat.runs.settings import FolderOptions
from notestat.store.location import Location
from notestat.store.run_folder import REPORT


@dataclass(frozen=True, repr=False, eq=False)
class MatchResult(TaskResult):
    """After `--model`, all but `predictions` are None."""

    record: TrainingRecord | AppliedMatcherRecord
    predictions: Annotated[pd.DataFrame | None, Stored(PREDICTIONS)] = None

    _other_files = (REPORT, f"{FOLDER}/model.json", f"{FOLDER}/weights.npz", f"{FOLDER}/{SUBWORDS_FILE}")
    _offers: ClassVar = {"model": FOLDER}

    def summary(self) -> str:
        if "applied" in self.record:
            return applied_matcher_summary(cast(AppliedMatcherRecord, self.record), self.folder)
        return match_summary(self.record, self.folder, self._evaluation())

    def _report(self) -> Report | None:
        if "applied" in self.record:
            return None
        return match_report(self.record, self._evaluation(), self.predictions)


def open_inputs(settings: MatchSettings) -> PairFiles:
    _check_extras(settings, settings.method, settings.pretrained)
    return read_pair_files(settings)


@command(MatchSettings, Topic.SUPERVISED, check=open_inputs)
def match(settings: MatchSettings) -> MatchResult:
    """Learn to score how alike two sentences are, or apply a saved model."""
    files = open_inputs(settings)
    saved = load_matcher(Location.parse(settings.model)) if settings.model else None
    with start_run(settings, MatchResult) as run:
        for file in files.values():
            run.warn(*file.warnings)
        if saved:
            return run.finish(MatchResult, _apply(run, settings, files, saved))
        record, tables = train_matchers(run, settings, files)
        return run.finish(MatchResult, record, tables)


def _apply(run: Run, settings: MatchSettings, files: PairFiles, saved: SavedMatcher) -> AppliedMatcherRecord:
    """run.json, once the predictions are written."""
    matcher = saved.matcher
    _check_extras(settings, matcher.method, saved.pretrained)
    _warn_of_unused_options(run, saved)
    encoder = open_encoder(run, settings, saved.pretrained) if saved.pretrained else None
    if encoder:
        encoder.check_is(matcher.weights["probe"])

    pairs = files["all"].pairs
    with run.progress.step("Scoring"):
        sentences = Sentences.of(pairs, saved.vectors)
        predicted = matcher.score(sentences, settings.device, encoder)
    run.writer.write_table(PREDICTIONS, pairs.assign(prediction=predicted).reset_index(names="row"))

    record = cast(AppliedMatcherRecord, run.base_record("match"))
    record["counts"] = pair_attrition(files)
    record["applied"] = AppliedMatcher(method=matcher.method)
    if saved.vectors and saved.vectors.subwords:
        record["words_by_subwords"] = len(sentences.words_by_subwords())
    return record


def _check_extras(settings: MatchSettings, method: str | None, pretrained: str | None) -> None:
    network = method if method == "esim" else None
    check_extras(network=network, is_pretrained=bool(pretrained), device=settings.device)


def _warn_of_unused_options(run: Run, saved: SavedMatcher) -> None:
    used = {*FolderOptions.model_fields, "pairs", "model", "sentence_cols", "encoding", "quoting"}
    if saved.pretrained:
        used |= {"pretrained", "device"}
    if saved.matcher.method == "esim":
        used.add("device")
    warn_of_training_options(run, used)
