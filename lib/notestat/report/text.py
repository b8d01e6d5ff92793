"""Plain-text tables and counts, for the summaries."""

import posixpath
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from notestat.attrition import Exclusion
from notestat.errors import plural
from notestat.report.copies import share_lines
from notestat.report.reading import reading_facts
from notestat.store.run_folder import RECORD, REPORT
from notestat.store.run_json import FIGURES, TABLES
from notestat.text.troubles import Trouble

WHO = {"all": "all patients", "case": "cases", "control": "controls"}

_LINE_WIDTH = 110
_MAX_COLUMNS_NAMED = 12


class _AttritionWords(NamedTuple):
    heading: str
    read: str = "read"
    used: str = "used"
    left_out: str = "left out"


# By their key in run.json's `counts`, in the order in which they are printed.
_ATTRITION_WORDS = {
    "diagnoses": _AttritionWords("Diagnoses"),
    "procedures": _AttritionWords("Procedures"),
    "rows": _AttritionWords("Rows", used="begin a note", left_out="the others"),
    "notes": _AttritionWords("Notes"),
    "patients": _AttritionWords("Patients"),
    "records": _AttritionWords("Records", read="found"),
    "cohort": _AttritionWords("Cohort"),
    "tokens": _AttritionWords("Tokens"),
    "words": _AttritionWords("Words", "counted", "written", "hidden"),
    "pairs": _AttritionWords("Pairs", "counted", "written", "hidden"),
    "vectors": _AttritionWords("Vectors", used="placed"),
    "train_pairs": _AttritionWords("Training", read="pairs read"),
    "validation_pairs": _AttritionWords("Tuning", read="pairs read"),
    "test_pairs": _AttritionWords("Test", read="pairs read"),
    "all_pairs": _AttritionWords("Pairs", used="scored"),
}


def table(rows: Sequence[Sequence[str]], *, n_left: int) -> list[str]:
    """The lines of a table. The first `n_left` columns are words, set to the left, and the rest are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell.ljust(widths[at]) if at < n_left else cell.rjust(widths[at]) for at, cell in enumerate(row)]
        lines.append("  " + "  ".join(cells).rstrip())
    return lines


def number(value: Any, form: str = ".2f") -> str:
    return "-" if pd.isna(value) else format(value, form)


def interval(low: float, high: float) -> str:
    return "-" if pd.isna(low) else f"{low:5.2f} to {high:5.2f}"


def with_interval(row: Any, form: str = ".3f", value: str = "value") -> str:
    """`0.912 (0.870 to 0.941)`. `row` has the value, `ci_low` and `ci_high`."""
    estimate = number(row[value], form)
    if pd.isna(row["ci_low"]):
        return estimate
    return f"{estimate} ({row['ci_low']:{form}} to {row['ci_high']:{form}})"


def rate(value: float) -> str:
    """Two significant digits, or - where it is hidden."""
    return "-" if pd.isna(value) else f"{float(f'{value:.2g}'):g}"


def group_name(record: Mapping[str, Any], group: str) -> str:
    """A group as it is named in a sentence. With --by, that is by its own name, even one such as `case`."""
    return group if record["settings"].get("by") else WHO[group]


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, ".3f")


def paragraphs(*blocks: Sequence[str]) -> str:
    """The blocks of lines that are not empty, with a blank line between them."""
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def wrapped(sentences: Iterable[str], indent: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(_LINE_WIDTH, initial_indent=indent, subsequent_indent=indent + "  ")
    return [wrapper.fill(sentence) for sentence in sentences]


def warning_lines(record: Mapping[str, Any]) -> list[str]:
    return [f"Warning: {warning}" for warning in record.get("warnings", [])]


def file_names(record: Mapping[str, Any]) -> list[str]:
    """The run's files, with the report's figures and tables as their two folders."""
    names = []
    for name in record["files"]:
        folder = posixpath.dirname(name)
        names.append(f"{folder}/" if folder in (FIGURES, TABLES) else name)
    return list(dict.fromkeys(names))


def file_lines(record: Mapping[str, Any], folder: str) -> list[str]:
    names = [name for name in file_names(record) if name != REPORT]
    lines = [f"In {folder}: {', '.join([*names, RECORD])}"]
    if REPORT in record["files"]:
        lines.append(f"The report: {posixpath.join(folder, REPORT)}")
    return lines


def tokenizer_in_words(settings: Mapping[str, Any], counts: Mapping[str, Any]) -> str:
    """`clinical tokenizer, 1,500 stems`."""
    unit = "stems" if settings["stem"] else "words"
    return f"{settings['tokenizer']} tokenizer, {counts['words']['read']:,} {unit}"


def count_lines(counts: Mapping[str, Any]) -> list[str]:
    """run.json's `counts` as lines: how many rows were read, used and left out, and why."""
    lines = []
    if counts.get("layout"):
        lines.append(_line("Layout", counts["layout"]))
    for key, words in _ATTRITION_WORDS.items():
        if counts.get(key):
            lines.append(_attrition_line(counts[key], words))
    if reading := counts.get("reading"):
        lines += [_line(heading, text) for heading, text in reading_facts(reading)]
    if any(counts.get("copies", {}).values()):
        lines.append(_copies_line(counts["copies"]))
    if repeated := counts.get("repeated_text"):
        lines += share_lines(repeated)
    if counts.get("markup"):
        lines.append(_line("Markup", f"HTML or RTF was taken out of {counts['markup']:,} notes"))
    lines += _trouble_lines(counts.get("text", {}))
    if entries := counts.get("excluded_words"):
        n_unmatched = entries["read"] - entries["used"]
        lines.append(_line("Excluded", f"--exclude-words lists {entries['read']:,}; {n_unmatched:,} matched no word"))
    if columns := counts.get("unused_cohort_columns"):
        lines.append(_line("Not used", f"the cohort's {column_list(columns)}"))
    for file, skipped in counts.get("skipped_lines", {}).items():
        if reasons := exclusions_in_words(skipped):
            lines.append(f"  Lines skipped in the {file} file: {reasons}")
    return lines


def exclusions_in_words(left_out: Mapping[str, int]) -> str:
    """`3 empty, 12 of another type`, or "" where nothing was left out."""
    return ", ".join(f"{n:,} {Exclusion(reason).label}" for reason, n in left_out.items() if n)


def column_list(names: Sequence[str]) -> str:
    """`column sex`, or `columns sex, age`."""
    listed = ", ".join(names[:_MAX_COLUMNS_NAMED])
    if len(names) > _MAX_COLUMNS_NAMED:
        listed += f" and {len(names) - _MAX_COLUMNS_NAMED:,} more"
    return f"column {listed}" if len(names) == 1 else f"columns {listed}"


def _line(heading: str, text: str) -> str:
    return f"  {heading:<9} {text}"


def _attrition_line(account: Mapping[str, Any], words: _AttritionWords) -> str:
    text = f"{account['read']:,} {words.read}, {account['used']:,} {words.used}"
    if reasons := exclusions_in_words(account["left_out"]):
        text += f"; {words.left_out}: {reasons}"
    return _line(words.heading, text)


def _trouble_lines(n_notes: Mapping[str, int]) -> list[str]:
    """A line for each thing that the export did to the text."""
    texts = [f"{plural(n, 'note', 'notes')} {Trouble(trouble).label}" for trouble, n in n_notes.items()]
    return [_line("" if place else "Text", text) for place, text in enumerate(texts)]


def _copies_line(copies: Mapping[str, int]) -> str:
    repeats = f"{copies['repeats']:,} notes repeat one of the same patient"
    if copies["repeats"]:
        repeats += " (see --drop-duplicates)"
    return _line("Copies", f"{repeats}; {copies['shared']:,} are under several patients")
