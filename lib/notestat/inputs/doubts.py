"""What a reader warns of. It counts each beside the lines that it skips, so a stage that is reused keeps the count."""

from enum import StrEnum

from notestat.labelled import LabelledEnum
from notestat.store.stages import Counts


class Doubt(LabelledEnum):
    """The value is the key of the count, and the label is a warning with a place for the number."""

    QUOTES_SPAN_ROWS = (
        "quotes_span_rows",
        "quoted cells that run over lines which look like whole rows: {n:,}. If the file uses no quoting, several "
        "patients' rows were read as one. In that case, give --quoting none.",
    )
    LATE_KEY = (
        "late_key",
        "records with a key that no early record has, and that is not used: {n:,}. To use it, name it with the "
        "flag for its column.",
    )
    UNORDERED_VERSIONS = (
        "unordered_versions",
        "resources that come in differing versions, with no meta.lastUpdated or versionId to order them: {n:,}. "
        "The last by file name and line was used. Export meta too.",
    )
    DELETION_BY_SEARCH = (
        "deletion_by_search",
        "deletions that name a search and not an id: {n:,}. They were not applied. Remove those resources yourself.",
    )
    SEVERAL_TEXTS = (
        "several_texts",
        "XML files with the note's element more than once: {n:,}. Each file was read as one note of one patient. If "
        "it holds several records, split it. --text-col names another element.",
    )


def count(counts: Counts, key: StrEnum, n: int = 1) -> None:
    counts[key.value] = counts.get(key.value, 0) + n


def without_doubts(counts: Counts) -> Counts:
    """The lines that were skipped."""
    doubts = set(Doubt)
    return {key: n for key, n in counts.items() if key not in doubts}


def warnings_of(counts: Counts, source: str) -> list[str]:
    return [f"{source} has {doubt.label.format(n=counts[doubt])}" for doubt in Doubt if counts.get(doubt)]
