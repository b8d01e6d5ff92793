"""A study replaces only what it wrote, and a failed one spoils nothing. No test here needs Spark."""

import json
import shutil
from pathlib import Path

import pytest

import notestat
from notestat import InputError
from notestat.errors import RunError
from tests.store.folders import contents, link, put

FORMAT_1 = Path(__file__).parents[1] / "store/format-1"
SIMULATE = """
out = "r"
[steps.a]
command = "simulate"
n_patients = 5
n_notes = 9
"""
# Its second step fails when it is run, and not when the file is checked, if the vectors are damaged.
VECTORS = """
out = "r"
[steps.a]
command = "simulate"
n_patients = 5
n_notes = 9
[steps.b]
command = "similarity"
vectors = "vectors.txt"
pairs = "pairs.csv"
"""


@pytest.fixture
def run(tmp_path):
    def run(text, **options):
        return notestat.run(put(tmp_path / "t.toml", text), quiet=True, **options)

    return run


@pytest.fixture
def vectors(tmp_path):
    put(tmp_path / "pairs.csv", (FORMAT_1 / "words.csv").read_text())
    return put(tmp_path / "vectors.txt", (FORMAT_1 / "study/embed/vectors.txt").read_text())


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_users_file_in_a_steps_folder_is_refused(run, tmp_path, overwrite):
    put(tmp_path / "r/a/private/notes.parquet")
    with pytest.raises(InputError, match=r"step 'a'.*notes\.parquet already exists"):
        run(SIMULATE, overwrite=overwrite)
    assert contents(tmp_path / "r") == {"a/private/notes.parquet": b"mine"}


def test_a_later_steps_folder_is_checked_before_the_first_step_runs(run, tmp_path, vectors):
    put(tmp_path / "r/b/metrics.csv")
    with pytest.raises(InputError, match=r"step 'b'.*metrics\.csv already exists"):
        run(VECTORS)
    assert set(contents(tmp_path / "r")) == {"b/metrics.csv"}


def test_a_run_that_is_not_the_studys_needs_overwrite(run, tmp_path):
    notestat.simulate(tmp_path / "r/a", n_patients=4, n_notes=8, quiet=True)
    with pytest.raises(InputError, match="this study has no record of"):
        run(SIMULATE)
    assert notestat.load(run(SIMULATE, overwrite=True).steps["a"]).record["synthetic"]["notes"] == 9


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_users_files_at_the_top_stay(run, tmp_path, overwrite):
    run(SIMULATE)
    mine = [put(tmp_path / "r" / name) for name in ("metrics.csv", "comparisons.csv", "report.html")]
    result = run(SIMULATE.replace("9", "10"), overwrite=overwrite)
    assert [file.read_text() for file in mine] == ["mine"] * 3
    assert result.metrics is None


def test_a_users_file_where_the_study_would_write_is_refused(run, tmp_path, vectors):
    run(SIMULATE)
    put(tmp_path / "r/metrics.csv")
    before = contents(tmp_path / "r")
    with pytest.raises(InputError, match=r"metrics\.csv already exists"):
        run(VECTORS, overwrite=True)
    assert contents(tmp_path / "r") == before


@pytest.mark.parametrize(("name", "grid"), [("a", ""), ("a", "grid = { seed = [0] }"), ("private/steps.json", "")])
def test_a_link_is_not_followed_out_of_the_study(run, tmp_path, name, grid):
    run(SIMULATE + grid)
    link(tmp_path / "r" / name, shutil.move(tmp_path / "r" / name, tmp_path / "moved"))
    before = contents(tmp_path)
    with pytest.raises(InputError, match="is a link"):
        run(SIMULATE + grid, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_failed_rerun_leaves_the_finished_study_whole(run, tmp_path, vectors, overwrite):
    first = run(VECTORS)
    before = contents(tmp_path / "r")
    put(vectors, "not vectors")
    with pytest.raises(InputError, match="step 'b'"):
        run(VECTORS, overwrite=overwrite)
    assert contents(tmp_path / "r") == before
    assert notestat.load(tmp_path / "r").metrics.equals(first.metrics)


def test_once_a_step_has_changed_the_studys_own_files_go_and_the_next_run_finishes_it(run, tmp_path, vectors):
    run(VECTORS)
    good_vectors = vectors.read_text()
    put(vectors, "not vectors")
    with pytest.raises(InputError, match="step 'b'"):
        run(VECTORS.replace("9", "10"))
    assert not {"run.json", "metrics.csv", "report.html"} & set(contents(tmp_path / "r"))
    put(vectors, good_vectors)
    steps = run(VECTORS.replace("9", "10")).record["steps"]
    assert [step["skipped"] for step in steps.values()] == [True, False]


def test_a_run_that_left_the_study_file_is_named_for_as_long_as_it_is_there(run, tmp_path):
    run(SIMULATE + "grid = { seed = [0, 1] }")
    for overwrite in (False, False, True):
        summary = run(SIMULATE + "grid = { seed = [0] }", overwrite=overwrite).summary()
        assert "No longer part of this study, but still in its folder: a/seed=1." in summary
    assert "a/seed=1" in notestat.load(tmp_path / "r").summary()

    shutil.rmtree(tmp_path / "r/private")
    assert run(SIMULATE.replace("steps.a", "steps.b")).record["leftovers"] == ["a/seed=0", "a/seed=1"]
    shutil.rmtree(tmp_path / "r/a")
    assert "No longer" not in run(SIMULATE.replace("steps.a", "steps.b")).summary()


def test_no_step_replaces_what_another_was_given_by_its_path(run, tmp_path, vectors):
    reembed = '[steps.c]\ncommand = "reembed"\nvectors = "vectors.txt"\nmethod = "center"\nfit_size = 12\n'
    run(SIMULATE + reembed)
    before = contents(tmp_path / "r")
    with pytest.raises(InputError, match=r"step 'c'.*r/c/vectors\.txt is an input"):
        run(VECTORS.replace("vectors.txt", "r/c/vectors.txt") + reembed, overwrite=True)
    assert contents(tmp_path / "r") == before


def test_a_study_does_not_replace_its_own_file_or_inputs_at_its_top(run, tmp_path, vectors):
    run(VECTORS)
    shutil.copy(tmp_path / "pairs.csv", tmp_path / "r/metrics.csv")
    with pytest.raises(InputError, match=r"metrics\.csv is an input"):
        run(VECTORS.replace("pairs.csv", "r/metrics.csv"))
    study_file = put(tmp_path / "r/report.html", SIMULATE.replace('"r"', '"."'))
    with pytest.raises(InputError, match=r"report\.html is an input"):
        notestat.run(study_file, quiet=True)


@pytest.mark.parametrize("damage", ["x", "[]", '{"a": 1}', '{"../elsewhere": null}'])
def test_a_damaged_list_of_steps_is_named_with_the_fix(run, tmp_path, damage):
    run(SIMULATE)
    steps = put(tmp_path / "r/private/steps.json", damage)
    with pytest.raises(RunError, match=r"steps\.json is damaged.* Move it away.* --overwrite") as raised:
        run(SIMULATE)
    assert isinstance(raised.value.__cause__, json.JSONDecodeError if damage == "x" else ValueError)
    assert steps.read_text() == damage
    steps.unlink()
    assert list(run(SIMULATE, overwrite=True).steps) == ["a"]
