import re
from pathlib import Path

import pytest

import notestat
from tests.browser import chromium, faults_of

# No tag in it is whole by the notes' rules, which would take it out; a browser would run it.
MARKUP = '<img/src=x onerror="document.title=1"></script/ >$x^$'


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(offline=True, viewport={"width": 1000, "height": 800}), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
    yield page
    page.close()
    assert trouble == []


def test_the_report_of_predict(page, predicted):
    page.goto(Path(predicted.folder, "report.html").as_uri())
    assert page.inner_text("h1") == predicted.summary().splitlines()[0]
    auc = predicted.metrics.query("model == 'combined' and split == 'test' and metric == 'auc'").iloc[0]
    assert f"{auc.value:.3f} ({auc.ci_low:.3f} to {auc.ci_high:.3f})" in page.locator("tr.saved").first.inner_text()
    assert [figure.bounding_box()["height"] > 100 for figure in page.locator("figure svg").all()] == [True] * 6
    assert "a training set of 30 cases and 30 controls" in page.inner_text(".manuscript")
    assert re.findall(r"[a-z]\.[A-Z][a-z]", page.inner_text(".manuscript")) == []
    assert page.evaluate(
        "[...document.querySelectorAll('.wide')].every(table => table.scrollWidth <= table.clientWidth)"
    )


def test_the_check_of_pages_finds_each_kind_of_fault(browser, tmp_path):
    (tmp_path / "bad.html").write_text(
        '<main><div style="overflow-x: auto"><p style="width: 900px">table</p></div><details></details>'
        '<svg width="99" height="50"><text x="80" y="20" style="fill: #ff0000">label</text></svg></main>'
    )
    assert set(faults_of(browser.new_page(), tmp_path / "bad.html")) == {
        *(f"{view}: text label is cut off" for view in ("wide", "narrow", "printed")),
        "printed: DIV table is cut off",
        "printed: a section stays folded",
        "a figure has no text alternative",
        "#ff0000 is not one of Okabe and Ito's colours",
    }


def test_the_table_of_contrasts_can_be_searched_in_a_notebook(page, predicted):
    page.set_content(predicted._repr_html_())
    listing = page.frame_locator("iframe").locator(".listing").first
    listing.locator("input").fill("diabet")
    row = predicted.word_contrast.set_index("word").loc["diabet"]
    assert listing.locator("tbody tr").count() == 1
    assert listing.locator("tbody tr > *").all_inner_texts()[:2] == ["diabetes", f"{row.log_rate_ratio:.2f}"]


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize("command", ["pmi", "predict"])
def test_users_words_stay_text(page, notes, cohort, command):
    cohort = cohort.assign(site=cohort.sex.replace("male", MARKUP), **{"=1+1": cohort.age})
    options = {"cohort": cohort, "covariates": ["site", "=1+1"]} if command == "predict" else {}
    notes["text"] += f" {MARKUP} seen"
    result = getattr(notestat, command)(notes, anchor=[MARKUP, "diabetes"], **options)
    page.goto(Path(result.folder, "report.html").as_uri())
    assert MARKUP in page.inner_text(".manuscript")
    assert MARKUP in page.locator("figure svg").last.text_content()
    assert (page.title(), page.locator("img").count()) == (f"notestat {command}", 0)
    if command == "predict":
        assert ",'=1+1," in Path(result.folder, "coefficients.csv").read_text()
