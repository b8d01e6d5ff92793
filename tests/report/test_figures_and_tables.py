"""A report's figures and main tables, as files and through `plot`."""

import io
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.formatters import DisplayFormatter
from PIL import Image
from sklearn.metrics import auc, roc_auc_score

import notestat
from notestat import InputError
from notestat.report.contents import names_for
from notestat.report.figures import as_svg
from notestat.store.csv_tables import for_spreadsheets

FORMAT_1 = Path(__file__).parents[1] / "store/format-1"
STUDY = FORMAT_1 / "study"


def test_each_figure_is_two_files_and_is_in_the_page(predicted):
    folder = Path(predicted.folder)
    names = {path.stem for path in folder.glob("figures/*")}
    assert {"scores", "roc", "calibration", "volcano", "anchor"} <= names
    for name in names:
        assert {f"figures/{name}.svg", f"figures/{name}.png"} <= set(predicted.record["files"])
        svg = (folder / f"figures/{name}.svg").read_text()
        assert svg in (folder / "report.html").read_text()
        with Image.open(folder / f"figures/{name}.png") as picture:
            assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)
            assert picture.info["Description"] == ElementTree.fromstring(svg).get("aria-label") != ""


def test_a_loaded_run_draws_the_figure_that_was_saved(predicted):
    figure = notestat.load(predicted.folder).plot("volcano")
    figure.set_layout_engine(None)
    assert as_svg(figure) == Path(predicted.folder, "figures/volcano.svg").read_text()


def test_the_roc_curve_has_scikit_learns_area(predicted):
    test = predicted.scores.query("split == 'test'")
    x, y = predicted.plot("roc").axes[0].lines[0].get_data()
    assert auc(x, y) == pytest.approx(roc_auc_score(test.label, test.probability))


def test_the_tables_hold_the_runs_numbers(predicted):
    words = pd.read_csv(Path(predicted.folder, "tables/top_words.csv"), index_col="word")
    stored = predicted.word_contrast.set_index("word")
    assert words.spelling["diabet"] == "diabetes"
    assert list(words.log_rate_ratio) == pytest.approx(list(stored.log_rate_ratio[words.index]), nan_ok=True)
    flow = pd.read_csv(Path(predicted.folder, "tables/attrition.csv")).groupby(["unit", "step"]).n.sum().unstack()
    assert flow.read["notes"] == predicted.record["counts"]["notes"]["read"]
    assert list(flow.read) == list(flow.used + flow["left out"].fillna(0))


@pytest.mark.parametrize(
    ("step", "name"),
    [
        ("pmi", "anchor"),
        ("score", "roc"),
        ("code", "training"),
        ("match", "agreement"),
        ("similarity", "map"),
        ("", "map"),
    ],
)
def test_a_released_folder_draws_and_a_notebook_shows_it(step, name):
    shown, about = DisplayFormatter().format(notestat.load(STUDY / step).plot(name))
    assert shown["image/png"].startswith(b"\x89PNG")
    assert about["image/png"]["alt"].endswith(".")


@pytest.mark.parametrize(("name", "fact"), [(None, "plot needs the name of a figure"), ("roc", "has no figure 'roc'")])
def test_a_wrong_or_missing_name_lists_the_names(name, fact):
    with pytest.raises(InputError, match=f"{fact}. Choose one of: volcano, anchor."):
        notestat.load(STUDY / "pmi").plot(name)


def test_a_run_with_no_report_has_no_figure():
    with pytest.raises(InputError, match="has no figure that can be drawn"):
        notestat.load(STUDY / "embed").plot("map")


def test_a_figure_of_private_tables_points_to_its_file_once_they_are_gone(predicted, tmp_path):
    shared = notestat.load(
        shutil.copytree(predicted.folder, tmp_path / "run", ignore=shutil.ignore_patterns("private"))
    )
    assert shared.plot("anchor").axes
    with pytest.raises(InputError, match=r"drawn from tables under private/.*figures/roc\.svg"):
        shared.plot("roc")


def test_a_rerun_replaces_its_own_figures_and_no_others(tmp_path):
    def run(**options):
        return notestat.match(FORMAT_1 / "sentences.csv", out=tmp_path, overwrite=True, quiet=True, **options)

    (tmp_path / "figures").mkdir()
    mine = tmp_path / "figures/agreement.png"
    mine.write_text("mine")
    with pytest.raises(InputError, match=r"agreement\.png already exists"):
        run(test=FORMAT_1 / "sentences.csv")
    mine = mine.rename(mine.with_suffix(".pdf"))
    run(test=FORMAT_1 / "sentences.csv")
    assert "figures/agreement.png" in json.loads((tmp_path / "run.json").read_text())["files"]
    run(model=STUDY / "match")
    assert (list(tmp_path.glob("figures/*")), mine.read_text()) == ([mine], "mine")
    assert not (tmp_path / "tables").exists()


def test_users_text_stays_text_in_a_header_and_in_a_category():
    table = pd.DataFrame({"=a": pd.Categorical(["@b", "niño"]), "n": [-1, 2]})
    assert for_spreadsheets(table) == "'=a,n\n'@b,-1\nniño,2\n".encode("utf-8-sig")
    assert list(pd.read_csv(io.BytesIO(for_spreadsheets(table)))) == ["'=a", "n"]


@given(st.lists(st.text() | st.sampled_from(["a", "A", "a 2", "../a", ""]), min_size=2, max_size=6))
def test_names_from_users_labels_are_distinct_and_stay_in_their_folder(labels):
    names = names_for("volcano", labels)
    assert len({name.casefold() for name in names}) == len(labels)
    assert all(name.replace("_", "").isalnum() and len(name.encode()) < 250 for name in names)
