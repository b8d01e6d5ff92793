"""A file against a run that counts other mentions, and the words for a review with little to show."""

import pandas as pd
import pytest

from notestat import InputError
from notestat.disclosure import MinCellSize
from notestat.inputs.tables.review_answers import ReviewerFile
from notestat.pipeline.review_files import ReviewRequest, sample_of_files
from notestat.report.files import report_files
from notestat.report.review.page import about_review
from notestat.report.review.summary import review_lines
from notestat.review.ppv import Answered
from notestat.review.shareable import shareable_table, without_rare_strata, without_small_groups
from notestat.review.stamp import Stamp, digest_of

ELEVEN = MinCellSize(11)
MARKUP = "=<b>$x^$"


def mentions(items):
    return pd.DataFrame({"item": list(items), "concept": "pain", "assertion": "affirmed", "lot": list(map(ord, items))})


def request(rows):
    stamp = Stamp(0, 3, "", "", digest_of("bdf"))
    return ReviewRequest(
        0, 3, "", wants_page=False, files=[ReviewerFile("a.csv", stamp, pd.Series(1, list(rows)), None)]
    )


def test_the_reviewed_mentions_that_still_count_are_used():
    assert list(sample_of_files(request("bdf"), mentions("bfgh"), None)["item"]) == ["b", "f"]


@pytest.mark.parametrize(
    ("rows", "counted", "is_same_sample", "message"),
    [
        ("bdf", "bcdfg", False, "It is no random sample of these"),
        ("bd", "bfg", False, "With rows removed or changed"),
        ("bdf", "gh", False, "None of the answers"),
        ("bdx", "bdf", True, "has the item x, which is not in its sample"),
    ],
)
def test_a_file_that_does_not_speak_for_the_mentions_is_refused(rows, counted, is_same_sample, message):
    with pytest.raises(InputError, match=message):
        sample_of_files(request(rows), mentions(counted), mentions(counted) if is_same_sample else None)


def review_of(**n_by_group):
    cells = pd.DataFrame({"concept": MARKUP, "assertion": "affirmed", "group": list(n_by_group)})
    cells = cells.assign(n_mentions=list(n_by_group.values()), n_patients=list(n_by_group.values()))
    items = cells.loc[cells.index.repeat(cells.n_mentions), ["concept", "assertion", "group"]].reset_index(drop=True)
    return Answered(cells, items.assign(patient_id=items.index, answer=1.0, is_disputed=False))


def test_no_total_includes_a_group_that_the_command_hides():
    table = shareable_table(without_small_groups(review_of(a=20, b=30, c=2), ELEVEN), ELEVEN)
    assert table.equals(shareable_table(review_of(a=20, b=30), ELEVEN))
    assert set(table.n_answers) == {20, 30, 50}


@pytest.mark.parametrize(
    ("n_patients", "finding"), [(3, "No PPV is shown"), (30, "was 100.0% (88.4% to 100.0%), from 30 answers")]
)
def test_the_summary_and_the_section_say_what_may_be_shown(n_patients, finding):
    review = review_of(a=n_patients)
    ppv = shareable_table(without_rare_strata(review, review.cells, ELEVEN), ELEVEN)
    answers = {"n_reviewers": 1, "n_answers": 0, "n_blank": 0, "lacks_small_cells": False, "is_part_of_sample": False}
    record = {"settings": {"min_patients": 11}, "review": {"size": 50, "answers": answers}}
    files = dict(report_files(about_review(record, ppv)))
    assert finding in " ".join(review_lines(record, "run", ppv))
    assert finding.encode() in files["report.html"]
    assert b"<b>" not in files["report.html"]
    assert (f"\n'{MARKUP},".encode() in files["tables/ppv.csv"]) == (n_patients == 30)
