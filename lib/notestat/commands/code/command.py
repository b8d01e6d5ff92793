"""`notestat code`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, cast

import pandas as pd

from notestat.coding.model import FILES, CodeModel, load_model
from notestat.commands.code.applying import apply_model
from notestat.commands.code.checking import SPLIT_FILE
from notestat.commands.code.explaining import PAGE, PASSAGES
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources, open_sources
from notestat.commands.code.splitting import read_id_lists
from notestat.commands.code.training import train_model
from notestat.errors import InputError
from notestat.neural.extras import check_extras
from notestat.pipeline.supervised import PREDICTIONS, TaskResult
from notestat.report.contents import Report
from notestat.report.supervised.page import applied_code_report, code_report
from notestat.report.supervised.records import AppliedCoderRecord, CodingRecord
from notestat.report.supervised.summary import applied_coder_summary, code_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Stored
from notestat.runs.run import start_run
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, read_table


@dataclass(frozen=True, repr=False, eq=False)
class CodeResult(TaskResult):
    """After `--model` with no codes, the tables of results are None. `attention` is for caml. `split` holds ids."""

    record: CodingRecord | AppliedCoderRecord
    codes: Annotated[pd.DataFrame | None, Stored("codes.parquet")] = None
    attention: Annotated[pd.DataFrame | None, Stored("attention.parquet")] = None
    split: Annotated[pd.DataFrame | None, Stored(SPLIT_FILE)] = None

    _other_files = (REPORT, PREDICTIONS, PASSAGES, PAGE, *FILES)
    _offers: ClassVar = {"model": "model"}

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """Read on first use, since it can be large. None for a folder that was shared without `private/`."""
        return read_table(Location.parse(self.folder), dict(self.record), PREDICTIONS)

    @cached_property
    def passages(self) -> pd.DataFrame | None:
        """With `explain`, the sentences that drove each assigned code. They are the notes' text."""
        return read_table(Location.parse(self.folder), dict(self.record), PASSAGES)

    def summary(self) -> str:
        if "applied" in self.record:
            evaluation = None if self.metrics is None else self._evaluation()
            return applied_coder_summary(cast(AppliedCoderRecord, self.record), self.folder, evaluation)
        return code_summary(self.record, self.folder, self._evaluation(), self.attention)

    def _report(self) -> Report | None:
        if self.metrics is None:
            return None
        if "applied" in self.record:
            return applied_code_report(cast(AppliedCoderRecord, self.record), self._evaluation(), self.codes)
        return code_report(self.record, self._evaluation(), self.codes, self.attention)


def open_inputs(settings: CodeSettings) -> tuple[Sources, CodeModel | None]:
    """The user's tables, and any saved model."""
    model = load_model(Location.parse(settings.model)) if settings.model else None
    if model:
        check_extras(network=model.network, is_pretrained=model.reads_raw_text, device=settings.device)
    else:
        check_extras(network=settings.network, is_pretrained=bool(settings.pretrained), device=settings.device)
    if settings.explain and (model or settings).reads_raw_text:
        raise InputError(
            "--explain cannot trace a pretrained encoder's codes to passages. The encoder gives one vector for a whole "
            "record. Use another model, or leave out --explain."
        )
    sources = open_sources(settings, model)
    read_id_lists(settings, sources)  # a bad list is refused before Spark starts
    return sources, model


@command(CodeSettings, Topic.SUPERVISED, check=open_inputs)
def code(settings: CodeSettings) -> CodeResult:
    """Learn to assign diagnosis codes to notes, or apply and evaluate a saved model."""
    sources, model = open_inputs(settings)
    with start_run(settings, CodeResult) as run:
        if model:
            return run.finish(CodeResult, *apply_model(run, settings, sources, model))
        record, tables = train_model(run, settings, sources)
        return run.finish(CodeResult, record, tables)
