from pathlib import Path

import pytest

import notestat
from notestat.commands.run.study_file import read_study
from notestat.commands.run.study_plan import plan

STUDY = """
out = "results"
[defaults]
notes = "@made"
[steps.made]
command = "simulate"
n_patients = 60
n_notes = 200
[steps.model]
command = "predict"
cohort = "@made"
anchor = "diabetes"
grid = { window = [1, 3] }
[steps.again]
command = "score"
model = "@model"
cohort = "@made"
"""


def test_a_study_runs_its_grid_and_then_only_what_changed(spark, tmp_path):
    def run(text):
        (tmp_path / "study.toml").write_text(text)
        result = notestat.run(tmp_path / "study.toml", quiet=True)
        return result, [name for name, step in result.record["steps"].items() if not step["skipped"]]

    first, ran = run(STUDY)
    assert ran == ["made", "model/window=1", "model/window=3", "again/model.window=1", "again/model.window=3"]
    assert list(first.metrics.variant.unique()) == ran[1:]
    assert notestat.load(first.steps["model/window=3"]).record["settings"]["window"] == 3
    assert repr(notestat.load(tmp_path / "results")) == repr(first)
    again, ran = run(STUDY)
    assert ran == []
    assert again.metrics.equals(first.metrics)
    assert run(STUDY.replace("[1, 3]", "[3]") + "prevalence = 0.1")[1] == ["again/model.window=3"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('model = "@model"', 'modle = "@model"', "step 'again'.* no key 'modle' for score. The nearest is 'model'"),
        ("window =", "windw =", "The nearest is 'window'"),
        ("[1, 3]", "[1, 0]", "window is not valid"),
        ("[1, 3]", "3", "not a list of different values"),
        ("[defaults]", "[default]", "The nearest is 'defaults'"),
        ('"score"', '"scores"', "The nearest is 'score'"),
        ('"@model"', '"@mode"', "@mode is not an earlier step.* @model"),
        ('"@model"', '"@made"', "a simulate step, which makes none"),
        ('"@model"', '"nowhere"', "There is no file"),
        ('anchor = "diabetes"', "", "anchor is missing"),
        ('"diabetes"', "diabetes", "not valid TOML.* line 12"),
        ("[steps.again]", '[steps."../again"]', "cannot be a folder's name"),
        ('out = "results"', 'out = "results"\nformat_version = 2', "Upgrade notestat"),
    ],
)
def test_the_whole_file_is_checked_before_any_work(tmp_path, old, new, message):
    (tmp_path / "study.toml").write_text(STUDY.replace(old, new))
    with pytest.raises(notestat.InputError, match=message):
        notestat.run(tmp_path / "study.toml")
    assert not (tmp_path / "results").exists()


def test_paper_1s_study_has_its_sensitivity_runs():
    path = str(Path(__file__).parents[2] / "conf/paper1.toml")
    names = {job.name for job in plan(read_study(path), path)}
    assert names >= {"main", "mean_pmi", "died", "windows/window=5", "vocabularies/vocab_size=500"}
