"""The sample as a table for a spreadsheet. Like the page, it shows no assertion, group or id."""

import pandas as pd

from notestat.review.stamp import Stamp

_SPACES = r"[\s\x00-\x1f]+"
# Where the list separator is a semicolon, Excel starts a new cell after each, even within quotes.
_FORMULA_AFTER_SEMICOLON = r';(?=[=+\-@"])'


def question(concept: str) -> str:
    return f"Does this say “{concept}” of this patient?"


def sheet(passages: pd.DataFrame, stamp: Stamp) -> pd.DataFrame:
    """A row an item. The passage comes last, where a spreadsheet shows it at its full length."""
    marked = passages.before + "[[" + passages.match + "]]" + passages.after
    one_line = marked.str.replace(_SPACES, " ", regex=True).str.strip()
    return pd.DataFrame(
        {
            "sample": str(stamp),
            "item": passages["item"],
            "concept": passages.concept,
            "question": passages.concept.map(question),
            "answer": "",
            "passage": one_line.str.replace(_FORMULA_AFTER_SEMICOLON, "; ", regex=True),
        }
    )
