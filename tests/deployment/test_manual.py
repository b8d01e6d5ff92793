"""The README and the manual, followed in one folder as a reader would, and every page that this writes."""

from functools import cache

import pytest

import notestat
from notestat.commands import COMMANDS, find_command
from notestat.store.run_folder import REPORT
from scripts.examples import PAGES, TUTORIAL, examples_of, follow
from tests import planted
from tests.browser import chromium, faults_of

pytestmark = pytest.mark.deployment

# tests/test_docs.py runs the others, which need an export of their own or define a command.
FOLLOWED = [
    page
    for page in PAGES
    if page.parent.name != "sources"
    and page.name != "CONTRIBUTING.md"
    and any(example.is_run for example in examples_of(page))
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reader")


@pytest.fixture(scope="module")
def misquoted_in(folder, spark):
    """It runs a page once, after the tutorial."""
    misquoted_in = cache(lambda page: follow(page, folder))
    misquoted_in(TUTORIAL)
    return misquoted_in


@pytest.mark.parametrize("page", FOLLOWED, ids=lambda page: page.name)
def test_a_pages_examples_run_and_print_what_it_quotes(page, misquoted_in):
    assert misquoted_in(page) == []


def test_every_report_can_be_read_wide_narrow_and_printed(folder, misquoted_in, planted_vectors):
    for page in FOLLOWED:
        misquoted_in(page)
    training, test = planted.scored_pairs(120, seed=0), planted.scored_pairs(40, seed=1)
    notestat.match(training, folder / "runs/match", test=test, vectors=planted_vectors, quiet=True)

    reported = {notestat.load(report.parent).record["command"] for report in folder.rglob(REPORT)}
    assert reported == {name for name in COMMANDS if REPORT in find_command(name).result._files()} - {"demo"}
    with chromium() as browser:
        tab = browser.new_page(offline=True)
        faults = {str(file.relative_to(folder)): faults_of(tab, file) for file in sorted(folder.rglob("*.html"))}
    assert {name: found for name, found in faults.items() if found} == {}
