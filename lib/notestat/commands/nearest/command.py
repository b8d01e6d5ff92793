"""`notestat nearest`."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import pandas as pd

from notestat.commands.nearest import lookup, proposing
from notestat.commands.nearest.settings import NearestSettings
from notestat.errors import InputError
from notestat.inputs.sources import existing
from notestat.pipeline.vectors import RUN_FOLDERS_ARE_UTF8, open_vectors
from notestat.report.vectors.proposal import ALL_TERMS, SHAREABLE_TERMS, proposal_summary
from notestat.report.vectors.records import NearestRecord, ProposalRecord
from notestat.report.vectors.summary import nearest_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Result, Stored
from notestat.runs.run import start_run
from notestat.runs.settings import flag
from notestat.store.run_folder import read_record

_USED_WITHOUT_NOTES = ("vectors", "word", "top", "encoding", "quiet", "debug")


@dataclass(frozen=True, repr=False, eq=False)
class NearestResult(Result):
    """`neighbors` has `word` and `cosine`; from a pmi run, `group`, `word`, `n_patients`, `pmi` and its interval.

    With `notes`, `terms` is the proposed list, as `mentions` takes it, and `shareable_terms` lacks the rare ones.
    """

    record: NearestRecord | ProposalRecord
    neighbors: Annotated[pd.DataFrame, Stored("private/neighbors.parquet")]
    terms: Annotated[pd.DataFrame | None, Stored(ALL_TERMS, proposing.read_term_table)] = None
    shareable_terms: Annotated[pd.DataFrame | None, Stored(SHAREABLE_TERMS, proposing.read_term_table)] = None

    _offers: ClassVar = {"terms": ALL_TERMS}

    def summary(self) -> str:
        if "proposal" in self.record:
            return proposal_summary(self.record, self.folder, self.shareable_terms, self.neighbors)  # type: ignore[arg-type]
        return nearest_summary(self.record, self.folder, self.neighbors)


@command(NearestSettings, Topic.VECTORS, check=proposing.open_inputs, default_out=None)
def nearest(settings: NearestSettings) -> NearestResult:
    """Show a word's neighbours by cosine or PMI; or, with --notes, propose its synonyms, abbreviations and typos."""
    if settings.notes is None and settings.out is None:
        return _look_up(settings)
    seeds, table = proposing.open_inputs(settings)
    if settings.out is None:
        raise InputError("--out is missing. With --notes, the proposed terms are written to a folder. Name one.")
    with start_run(settings, NearestResult) as run:
        with run.progress.step("Reading the vectors"):
            vector_set = open_vectors(settings.vectors, settings.encoding, with_subwords=True)
        record, tables = proposing.propose_terms(run, settings, seeds, table, vector_set)
        return run.finish(NearestResult, record, tables)


def _look_up(settings: NearestSettings) -> NearestResult:
    source = existing(settings.vectors, "vectors")
    run_record = read_record(source) if source.is_folder() else None
    if run_record and lookup.PMI in run_record["files"]:
        found = lookup.by_pmi(settings, source, run_record)
    else:
        found = lookup.by_cosine(settings, source)

    warnings = list(found.warnings)
    if run_record and settings.changed("encoding"):
        warnings.append(f"--encoding had no effect, because {RUN_FOLDERS_ARE_UTF8}.")
    if unused := settings.changed(*(name for name in settings.offered() if name not in _USED_WITHOUT_NOTES)):
        warnings.append(f"{', '.join(map(flag, unused))} had no effect, because there are no --notes.")
    record = NearestRecord(word=", ".join(settings.word), read_as=found.read_as, warnings=warnings, files=[])
    return NearestResult(str(source), record, found.neighbors)
