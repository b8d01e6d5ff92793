"""notestat removes or replaces only files that it wrote and recorded, never through a link, and never an input."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notestat import InputError
from notestat.runs.progress import Progress
from notestat.store.location import Location
from notestat.store.run_folder import writing
from notestat.store.stages import working
from tests.store.folders import (
    TABLE_OF_PARTS,
    contents,
    link,
    plant,
    plantings,
    put,
    write_files,
    write_parts,
    write_run,
)

NAMES = ["metrics.csv", "model/model.json", "private/scores.parquet", "private/model/model.json", TABLE_OF_PARTS]
RELEASED_TOKENIZE = Path(__file__).parent / "format-1/study/tokenize"


def test_a_users_file_in_the_models_folder_stays(tmp_path):
    write_run(tmp_path, "model/model.json")
    mine = put(tmp_path / "model/README.txt")
    with writing(Location.parse(tmp_path), ["model"], overwrite=True, inputs=[]) as writer:
        writer.write_text("model/model.json", "new")
        writer.finish({})
    assert mine.read_text() == "mine"
    assert (tmp_path / "model/model.json").read_text() == "new"


@pytest.mark.parametrize("name", NAMES)
def test_an_unrecorded_file_is_refused_before_any_work_even_with_overwrite(tmp_path, name):
    write_run(tmp_path, "a.csv")
    put(tmp_path / name)
    with pytest.raises(InputError, match=f"{name} already exists.* Move it away"):
        write_run(tmp_path, name, overwrite=True, finish=False)


def test_a_file_that_appears_during_the_run_is_refused_at_the_swap(tmp_path):
    write_run(tmp_path, "a.csv")
    before = contents(tmp_path)
    with writing(Location.parse(tmp_path), ["a.csv", "b.csv"], overwrite=True, inputs=[]) as writer:
        write_files(writer, ["a.csv", "b.csv"])
        put(tmp_path / "b.csv")
        with pytest.raises(InputError, match=r"b\.csv already exists"):
            writer.finish({})
    assert contents(tmp_path) == before | {"b.csv": b"mine"}


@pytest.mark.parametrize("dangling", [False, True])
@pytest.mark.parametrize("name", ["model", "private", "private/model", "metrics.csv", "run.json", TABLE_OF_PARTS])
def test_a_link_in_the_place_of_a_runs_file_or_folder_is_refused(tmp_path, name, dangling):
    run = tmp_path / "run"
    write_run(run, *NAMES)
    shutil.move(run / name, tmp_path / "moved")
    link(run / name, tmp_path / ("nowhere" if dangling else "moved"))
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} is a link"):
        write_run(run, *NAMES, overwrite=True)
    assert contents(tmp_path) == before


def test_a_link_that_is_not_in_the_way_stays_with_all_that_it_leads_to(tmp_path):
    write_run(tmp_path / "run", "model/model.json")
    shutil.move(tmp_path / "run/model", tmp_path / "moved")
    link(tmp_path / "run/model", tmp_path / "moved")
    write_run(tmp_path / "run", "a.csv", overwrite=True)
    assert set(contents(tmp_path)) == {"moved/model.json", "run/model", "run/a.csv", "run/run.json"}


def test_the_folder_that_the_user_names_may_be_a_link(tmp_path):
    write_run(tmp_path / "run", "a.csv")
    write_run(link(tmp_path / "latest", tmp_path / "run"), "b.csv", overwrite=True)
    assert set(contents(tmp_path)) == {"latest", "run/b.csv", "run/run.json"}


def test_a_file_that_would_be_read_as_rows_of_a_table_is_refused_and_a_hidden_one_stays(tmp_path):
    write_run(tmp_path, TABLE_OF_PARTS)
    put(tmp_path / TABLE_OF_PARTS / "_README")
    record = write_run(tmp_path, TABLE_OF_PARTS, overwrite=True)
    assert set(contents(tmp_path / TABLE_OF_PARTS)) == {"_README", *record["parts"][TABLE_OF_PARTS]}

    # Spark wrote this one too, but for the user.
    mine = put(tmp_path / TABLE_OF_PARTS / "part-00000-1a79a6f2-e3cd-409f-a1f5-1787bba79665-c000.snappy.parquet")
    with pytest.raises(InputError, match="already exists"):
        write_run(tmp_path, TABLE_OF_PARTS, overwrite=True)
    write_run(tmp_path, "a.csv", overwrite=True)
    assert set(contents(tmp_path / TABLE_OF_PARTS)) == {"_README", mine.name}


def test_parts_that_a_format_1_run_did_not_record_go_by_sparks_names(tmp_path):
    run = shutil.copytree(RELEASED_TOKENIZE, tmp_path / "run")
    put(run / "private/pairs.parquet/part-0.parquet")
    record = write_run(run, TABLE_OF_PARTS, overwrite=True)
    new_parts = {f"{TABLE_OF_PARTS}/{part}" for part in record["parts"][TABLE_OF_PARTS]}
    assert set(contents(run)) == {"run.json", "private/pairs.parquet/part-0.parquet", *new_parts}


@pytest.mark.parametrize(
    "source",
    ["run", "run/model", "run/private", "run/metrics.csv", "run/*.csv", "**/model.json", "", "alias.csv", "linked"],
)
def test_a_run_that_would_replace_its_input_is_refused(tmp_path, source):
    write_run(tmp_path / "run", *NAMES)
    link(tmp_path / "alias.csv", tmp_path / "run/metrics.csv")
    link(tmp_path / "linked/part.csv", tmp_path / "run/metrics.csv")
    with pytest.raises(InputError, match="is an input"):
        write_run(tmp_path / "run", "other.csv", overwrite=True, inputs=[tmp_path / source])


def test_a_run_may_lie_within_its_input_run_and_beside_its_input_files(tmp_path):
    write_run(tmp_path, *NAMES)
    notes = put(tmp_path / "scored/notes.csv")
    for _ in range(2):
        write_run(tmp_path / "scored", "a.parquet", overwrite=True, inputs=[tmp_path, notes, tmp_path / "*/*.csv"])
    assert json.loads((tmp_path / "scored/run.json").read_text())["files"] == ["a.parquet"]


def test_what_a_killed_run_left_is_not_cleared_while_it_is_an_input(tmp_path):
    with writing(Location.parse(tmp_path / "run"), [], overwrite=False, inputs=[]) as writer:
        write_files(writer, ["private/notes.parquet"])
        killed = shutil.copytree(tmp_path / "run", tmp_path / "killed")
    (notes,) = killed.rglob("notes.parquet")
    with pytest.raises(InputError, match="is an input"):
        write_run(killed, "a.csv", inputs=[notes])
    put(notes.with_name("mine.txt"))
    write_run(killed, "a.csv")
    assert {Path(name).name for name in contents(killed)} == {"a.csv", "mine.txt", "run.json"}


class FailureError(Exception):
    pass


ATTEMPTS = st.fixed_dictionaries(
    {
        "names": st.lists(st.sampled_from(NAMES), unique=True),
        "overwrite": st.sampled_from([True, True, False]),
        "ending": st.sampled_from(["finished", "finished", "failed", "killed"]),
        "plantings": plantings(NAMES),
    }
)


@settings(max_examples=150)
@given(st.lists(ATTEMPTS, min_size=2, max_size=4))
def test_no_series_of_runs_harms_a_users_files_or_links(attempts):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        users = {}
        for attempt in attempts:
            users |= plant(top, top / "run", attempt["plantings"])
            before = contents(top)
            is_finished = attempt_run(top / "run", attempt["names"], attempt["overwrite"], attempt["ending"])
            after = contents(top)

            assert users.items() <= after.items()
            assert without(after, "run/") == without(before, "run/")
            if not is_finished:
                asides = ("run/private/work/", "run/private/unfinished/", "run/private/lock")
                assert without(after, asides) == without(before, asides)


def without(by_name, prefixes):
    return {name: content for name, content in by_name.items() if not name.startswith(prefixes)}


def attempt_run(run, names, overwrite, ending):
    """Whether the run was finished."""
    folder = Location.parse(run)
    as_killed = run.with_name("killed")
    with (
        suppress(InputError, FailureError),
        writing(folder, names, overwrite=overwrite, inputs=[]) as writer,
        working(folder / "private/work", Progress(quiet=True), keep=False) as stages,
    ):
        stages.make("tokens", "", 1, write_parts)
        write_files(writer, names)
        if ending == "killed":
            shutil.copytree(run, as_killed, symlinks=True)
        if ending != "finished":
            raise FailureError
        writer.finish({})
        return True
    if as_killed.exists():
        shutil.rmtree(run)
        as_killed.rename(run)
    return False
