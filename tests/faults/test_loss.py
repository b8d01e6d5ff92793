"""After any command, with any flags, into a folder that holds a user's files and links, those are whole."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import notestat
from notestat import InputError
from notestat.commands import COMMANDS, find_command
from notestat.errors import RunError
from tests.store.folders import contents, link, plant, plantings, put

FORMAT_1 = Path(__file__).parents[1] / "store/format-1"
STUDY = FORMAT_1 / "study"
NOTES = FORMAT_1 / "simulate"

STUDY_FILE = """
[steps.a]
command = "simulate"
n_patients = 4
n_notes = 8
grid = {{ seed = {seeds} }}
[steps.b]
command = "reembed"
vectors = "{vectors}"
method = "center"
fit_size = 12
"""


def without_spark(name, top, seed, **options):
    out = top / "run"
    if name == "simulate":
        notestat.simulate(out, n_patients=4, n_notes=8, seed=seed, **options)
    elif name == "reembed":
        notestat.reembed(STUDY / "embed", out, method="center", fit_size=12, seed=seed, **options)
    elif name == "reembed its own":
        notestat.reembed(out, out, method="center", fit_size=12, **options)
    else:
        vectors = STUDY / "embed" if name == "study" else FORMAT_1 / "words.csv"  # on which its second step fails
        study_file = put(top / "study.toml", STUDY_FILE.format(seeds=list(range(seed + 1)), vectors=vectors))
        notestat.run(study_file, out, **options)


def refusal_of(*arguments, **options):
    try:
        without_spark(*arguments, **options)
    except (InputError, RunError) as error:
        return str(error)
    return None


REFUSALS = "already exists|is a link|holds a finished run|not the record of|is damaged|is a file"
OUTPUTS = [
    "vectors.txt",
    "metrics.csv",
    "private/notes.parquet",
    "private/steps.json",
    "a",
    "a/seed=0",
    "a/seed=0/private",
    "a/seed=1/private/cohort.parquet",
    "b/vectors.txt",
    "b/run.json",
]
CALLS = st.tuples(
    st.sampled_from(["simulate", "reembed", "reembed its own", "study", "study", "failing study"]),
    st.integers(0, 1),
    st.sampled_from([True, True, False]),
    plantings(OUTPUTS),
)


@settings(max_examples=60)
@given(st.lists(CALLS, min_size=2, max_size=4))
def test_no_series_of_commands_harms_a_users_files_or_links(calls):
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patched:
        top = Path(name, "top")
        patched.setattr(tempfile, "tempdir", name)  # for the logs of those that fail
        users = {}
        for command, seed, overwrite, chosen in calls:
            users |= plant(top, top / "run", chosen)
            refusal = refusal_of(command, top, seed, overwrite=overwrite, quiet=True)
            if refusal and command not in ("reembed its own", "failing study"):
                assert re.search(REFUSALS, refusal)
            assert users.items() <= contents(top).items()


SMALL = {"min_patients": 1, "vocab_size": 30}
# Each command's options, and a released run for it to replace.
REAL_COMMANDS = {
    "simulate": ({"n_patients": 4, "n_notes": 8}, "predict"),
    "cohort": ({"diagnoses": FORMAT_1 / "diagnoses.csv", "codes": "E11"}, "cohort"),
    "tokenize": ({"notes": NOTES, "pairs": True, **SMALL}, "tokenize"),
    "pmi": ({"notes": NOTES, **SMALL}, "pmi"),
    "mentions": ({"notes": NOTES, "term": "diabetes"}, "pmi"),
    "rates": ({"notes": NOTES, "cohort": NOTES, "term": "diabetes", "by": "label"}, "pmi"),
    "nearest": ({"vectors": STUDY / "embed", "word": "history", "notes": NOTES}, "embed"),
    "predict": ({"notes": NOTES, "cohort": NOTES, "anchor": "diabetes", **SMALL}, "predict"),
    "score": ({"notes": NOTES, "cohort": NOTES, "model": STUDY / "predict"}, "predict"),
    "embed": ({"notes": NOTES, "dim": 2, "epochs": 1, "min_patients": 1}, "embed"),
    "reembed": ({"vectors": STUDY / "embed", "method": "center", "fit_size": 12}, "reembed"),
    "similarity": ({"vectors": STUDY / "embed", "pairs": FORMAT_1 / "words.csv"}, "similarity"),
    "code": ({"notes": NOTES, "model": STUDY / "linear"}, "code"),
    "match": ({"pairs": FORMAT_1 / "sentences.csv", "model": STUDY / "match"}, "match"),
}


def test_every_command_that_writes_a_folder_is_tried():
    writers = {name for name in COMMANDS if "out" in find_command(name).settings.offered()}
    assert writers - REAL_COMMANDS.keys() == {"run", "demo"}  # which are studies


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize("name", REAL_COMMANDS)
def test_each_command_replaces_a_released_run_and_nothing_else(tmp_path, name):
    options, replaced = REAL_COMMANDS[name]
    run = shutil.copytree(STUDY / replaced, tmp_path / "run")
    old = contents(tmp_path)
    for folder in ("", "model", "private", "private/model", "private/work", "private/unfinished"):
        put(run / folder / "mine.parquet")
        link(run / folder / "linked", put(tmp_path / "outside/rows.parquet").parent)
        link(run / folder / "run.json.draft", tmp_path / "nowhere")
    users = dict(contents(tmp_path).items() - old.items())

    result = getattr(notestat, name)(out=run, overwrite=True, quiet=True, **options)

    after = contents(tmp_path)
    assert users.items() <= after.items()
    listed = tuple(f"run/{file}" for file in ["run.json", *result.record["files"]])
    assert [file for file in after.keys() - users.keys() if not file.startswith(listed)] == []


@pytest.mark.parametrize(
    ("name", "step", "options"),
    [
        ("score", "predict", lambda run: {"notes": NOTES, "cohort": NOTES, "model": run}),
        ("score", "predict", lambda run: {"notes": NOTES, "cohort": NOTES, "model": run / "model"}),
        ("code", "code", lambda run: {"notes": NOTES, "model": run}),
        ("match", "match", lambda run: {"pairs": FORMAT_1 / "sentences.csv", "model": run}),
        ("reembed", "embed", lambda run: {"vectors": run, "method": "center", "fit_size": 12}),
        ("similarity", "embed", lambda run: {"vectors": run, "pairs": FORMAT_1 / "words.csv"}),
        ("pmi", "cohort", lambda run: {"notes": NOTES, "cohort": run}),
        ("tokenize", "embed", lambda run: {"notes": NOTES, "exclude_words": run / "vectors.txt"}),
    ],
)
def test_no_command_replaces_its_own_input(tmp_path, name, step, options):
    run = shutil.copytree(STUDY / step, tmp_path / "run")
    before = contents(run)
    with pytest.raises(InputError, match="is an input"):
        getattr(notestat, name)(out=run, overwrite=True, quiet=True, **options(run))
    assert contents(run) == before
