"""The page on which a reviewer answers, in Chromium."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from notestat.inputs.tables.review_answers import read_answers
from notestat.report.review.form import review_form
from notestat.review.sheet import sheet
from notestat.review.stamp import Stamp

STAMP = Stamp(0, 4, "0" * 8, "1" * 8, "2" * 8)
MARKUP = '</script><!--<img src=x onerror="document.title=1">\u2028{{ 1 }}'
PASSAGES = pd.DataFrame(
    {
        "item": [f"m{n:016x}" for n in range(4)],
        "concept": MARKUP,
        "before": MARKUP,
        "match": "<b>",
        "after": ';"Zorblat"',
    }
)


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:

        @contextmanager
        def started(folder):
            """A browser that keeps its storage in `folder`, with two samples' pages beside that."""
            (folder / "a.html").write_text(review_form(PASSAGES, STAMP))
            (folder / "b.html").write_text(review_form(PASSAGES, replace(STAMP, seed=1)))
            browser = playwright.chromium.launch_persistent_context(
                folder / "profile", executable_path=program, offline=True
            )
            page, trouble = browser.pages[0], []
            page.on("pageerror", trouble.append)
            page.on("filechooser", lambda _: None)  # or Playwright starts to listen only after the key is pressed
            page.on("console", lambda message: trouble.append(message.text))
            page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
            page.goto((folder / "a.html").as_uri())
            yield page
            browser.close()
            assert trouble == []

        yield started


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def start_as(page, name):
    page.fill("#name", name)
    press(page, "Enter")


def saved(page, file):
    with page.expect_download() as download:
        press(page, "s")
    download.value.save_as(file)
    return read_answers(str(file))


def load(page, file, message):
    with page.expect_file_chooser() as chooser:
        press(page, "l")
    chooser.value.set_files(file)
    expect(page.locator("#message")).to_contain_text(message)


def test_answers_outlast_the_browser_and_stay_with_their_reviewer_and_sample(chromium, tmp_path):
    with chromium(tmp_path) as page:
        page.keyboard.type('=Ny, "A"\n')  # its letters are no answers
        assert page.text_content("#passage") == f'{MARKUP}<b>;"Zorblat"'
        assert MARKUP in page.text_content("#question")
        assert (page.title(), page.locator("img").count()) == ("notestat review", 0)
        press(page, "y", "y", "ArrowLeft", "N", "Control+y")

    with chromium(tmp_path) as page:
        press(page, "Enter")
        assert page.inner_text("#progress-text") == "Mention 3 of 4; 2 answered"
        press(page, "b", "y")
        found = saved(page, tmp_path / "first.csv")
        assert (found.stamp, list(found.answers.index)) == (STAMP, list(PASSAGES["item"]))
        np.testing.assert_array_equal(found.answers, [1, 0, np.nan, 1])
        assert found.reviewer == '\'=Ny, "A"'
        assert "Zorblat" not in page.evaluate("JSON.stringify(localStorage)") + (tmp_path / "first.csv").read_text()

        page.click("#change")
        start_as(page, "second")
        assert page.inner_text("#progress-text") == "Mention 1 of 4; 0 answered"
        load(page, tmp_path / "first.csv", 'It holds the answers of =Ny, "A".')
        page.goto((tmp_path / "b.html").as_uri())
        start_as(page, '=Ny, "A"')
        assert page.inner_text("#progress-text") == "Mention 1 of 4; 0 answered"
        load(page, tmp_path / "first.csv", "It is of another sample.")

        # As on another computer, and one that keeps nothing.
        page.evaluate("localStorage.clear()")
        page.add_init_script("Storage.prototype.setItem = () => { throw new Error() }")
        page.goto((tmp_path / "a.html").as_uri())
        start_as(page, '=ny, "a"')
        assert page.is_visible("#no-storage")
        press(page, "n")
        load(
            page,
            tmp_path / "first.csv",
            "Answers added: 2. Answers here that differ from the file's, and were kept: 1.",
        )
        sheet(PASSAGES, STAMP).assign(answer=["", "", "Y", ""]).to_csv(tmp_path / "sheet.csv", sep=";", index=False)
        load(page, tmp_path / "sheet.csv", "Answers added: 1.")
        assert list(saved(page, tmp_path / "again.csv").answers) == [0, 0, 1, 1]
