"""private/review.html, on which a reviewer answers. It holds notes' text, and no assertion, group or id."""

import pandas as pd

from notestat.report.pages import render
from notestat.review.sheet import question
from notestat.review.stamp import Stamp


def review_form(passages: pd.DataFrame, stamp: Stamp) -> str:
    """The page's HTML. review_form.js shows the `passages` one at a time, in their order."""
    items = passages[["item", "before", "match", "after"]].assign(question=passages.concept.map(question))
    return render("review_form.html", review={"sample": str(stamp), "items": items.to_dict("records")})
