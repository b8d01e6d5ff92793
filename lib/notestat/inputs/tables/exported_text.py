r"""What a database's export writes in the column of text: NULL for no text, and `\n` for a line break.

A backslash can also be a clinician's slash, as in `pain\tenderness`. One note cannot always tell which, so the notes
are marked and counted first, and the doubtful ones follow the table.
"""

from collections.abc import Mapping
from typing import Literal

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.text.troubles import WRITTEN_AS, Trouble

Backslashes = Literal["auto", "escapes", "text"]

# "None" and "NA" are answers that a clinician gives.
_NULL_MARK = r"^\s*(?:(?i:null|\(null\)|\[null\]|<null>)|\\N)\s*$"
_MAX_NULL_MARK_BYTES = 255  # a column of fixed width pads it

_ESCAPED_BACKSLASH = r"\\\\"
_ESCAPE = r"\\[nrt]"
_OTHER_BACKSLASH = r"""\\[^nrtu"'/]"""
# RTF and HL7 have backslashes of their own, which an export would have doubled.
_RTF_OR_HL7 = r"\\(?:rtf[0-9]|pard?\b|fs[0-9]|(?:\.br|[EHT]|X[0-9A-F]+)\\)"
_DOUBLED_RTF_OR_HL7 = r"\{\\\\rtf|\\\\(?:\.br|[ET]|X0[AD])\\\\"
# C:\notes, and r\t for "related to"
_PATH_OR_ABBREVIATION = r"(?<!\\)\b[A-Za-z](?::\\\S*|\\[nrt](?![A-Za-z\\]))"
# No word starts with n and a consonant, and no slash follows a full stop.
_SURE_ESCAPE = r"\\n(?![aeiouy])|\\[rt](?![a-z])|[.,;:!?)\]]\\[nrt]"
_REAL_LINE_BREAK = r"[\r\n][ \t]*+\S"


def is_null_mark(text: Column) -> Column:
    """Whether a text is only the word by which a database says that there is none."""
    return (F.octet_length(text) <= _MAX_NULL_MARK_BYTES) & text.rlike(_NULL_MARK)


def mark_exported_text(notes: DataFrame, backslashes: Backslashes) -> DataFrame:
    """`notes` with `written_as`, and with no text where there was only NULL."""
    text = F.col("text")
    written_as = F.when(is_null_mark(text), Trouble.NULL_TEXT.value)
    if backslashes != "text":
        has_backslash = F.contains(text.cast("binary"), F.lit(b"\\"))  # a quarter of the time that searching text takes
        written_as = written_as.when(has_backslash, _kind_of_backslashes(text, backslashes))
    return notes.withColumns({"written_as": written_as, "text": F.when(is_null_mark(text), None).otherwise(text)})


def settle_backslashes(note_counts: pd.DataFrame) -> dict[str, int]:
    """How many notes have each `written_as`. The doubtful are taken as escaped if at least as many surely are."""
    settled = {kind.value: int(note_counts[kind.value].sum()) for kind in WRITTEN_AS}
    if settled[Trouble.DOUBTFUL_BACKSLASHES] <= settled[Trouble.ESCAPED_BREAKS]:
        settled[Trouble.ESCAPED_BREAKS] += settled.pop(Trouble.DOUBTFUL_BACKSLASHES)
    return settled


def read_escapes(notes: DataFrame, settled: Mapping[str, int]) -> DataFrame:
    """`notes` without `written_as`, and with the escapes read. `settled` is from `settle_backslashes`."""
    if not settled.get(Trouble.ESCAPED_BREAKS):
        return notes.drop("written_as")
    kinds = [Trouble.ESCAPED_BREAKS.value]
    if not settled.get(Trouble.DOUBTFUL_BACKSLASHES):
        kinds.append(Trouble.DOUBTFUL_BACKSLASHES.value)
    between_backslashes = F.transform(F.split("text", _ESCAPED_BACKSLASH), _with_breaks_and_tabs)
    unescaped = F.array_join(between_backslashes, "\\")
    text = F.when(F.col("written_as").isin(kinds), unescaped).otherwise(F.col("text"))
    return notes.withColumn("text", text).drop("written_as")


def _kind_of_backslashes(text: Column, backslashes: Backslashes) -> Column:
    """`written_as` for a text that has a backslash."""
    single = F.regexp_replace(text, _ESCAPED_BACKSLASH, " ")
    escaped = Trouble.ESCAPED_BREAKS.value
    doubtful = Trouble.DOUBTFUL_BACKSLASHES.value
    kind = F.when(single.rlike(_RTF_OR_HL7), None).when(text.rlike(_DOUBLED_RTF_OR_HL7), escaped)
    kind = kind.when(~single.rlike(_ESCAPE), None)
    if backslashes == "escapes":
        return kind.otherwise(escaped)

    has_sure_escape = F.regexp_replace(single, _PATH_OR_ABBREVIATION, " ").rlike(_SURE_ESCAPE)
    is_one_line = ~text.rlike(_REAL_LINE_BREAK)
    kind = kind.when(has_sure_escape & is_one_line, escaped).when(has_sure_escape, doubtful)
    return kind.when(is_one_line & ~single.rlike(_OTHER_BACKSLASH), doubtful)


def _with_breaks_and_tabs(text: Column) -> Column:
    for letter, character in {"n": "\n", "r": "\r", "t": "\t", '"': '"', "/": "/"}.items():
        text = F.replace(text, F.lit(f"\\{letter}"), F.lit(character))
    return text
