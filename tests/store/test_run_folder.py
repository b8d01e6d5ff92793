import errno
import json
import os
import shutil

import pytest
from pyarrow import fs

from notestat import InputError, load, simulate
from notestat.errors import RunError
from notestat.store.location import Location
from notestat.store.ownership import GuardedFolder
from notestat.store.run_folder import locate, read_record, read_table, write_log, writing
from notestat.store.temporary import remove_run
from tests.store.folders import TABLE_OF_PARTS, contents, link, put, write_files, write_run


def test_overwriting_removes_the_old_runs_files_and_no_others(tmp_path):
    write_run(tmp_path, "a.parquet", "private/b.parquet", "model/model.json", TABLE_OF_PARTS)
    put(tmp_path / "private/mine.txt")
    write_run(tmp_path.as_uri(), "c.parquet", overwrite=True)
    assert set(contents(tmp_path)) == {"c.parquet", "private/mine.txt", "run.json"}
    assert sorted(os.listdir(tmp_path)) == ["c.parquet", "private", "run.json"]


def test_a_failed_overwrite_leaves_the_old_run_whole(tmp_path):
    write_run(tmp_path, "a.parquet")
    before = contents(tmp_path)
    write_run(tmp_path, "a.parquet", TABLE_OF_PARTS, overwrite=True, finish=False)
    assert contents(tmp_path) == before
    assert not (tmp_path / "private").exists()


def test_a_run_that_is_killed_at_any_step_leaves_the_old_run_or_the_new_one(tmp_path, monkeypatch):
    run = tmp_path / "run"
    write_run(run, "a.parquet", "private/b.parquet", TABLE_OF_PARTS)
    old = contents(run)
    killed = copies_at_each_change(
        run, monkeypatch, lambda: write_run(run, "a.parquet", TABLE_OF_PARTS, overwrite=True)
    )
    new = contents(run)

    outcomes = []
    for folder in killed:
        if (folder / "run.json").exists():  # which must mean a whole run
            assert old.items() <= contents(folder).items() or new.items() <= contents(folder).items()
        recover(folder)
        outcomes.append([old, new].index(contents(folder)))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def test_the_recovery_can_be_killed_too(tmp_path, monkeypatch):
    run = tmp_path / "run"
    write_run(run, "a.parquet", "private/b.parquet")
    old = contents(run)
    killed = copies_at_each_change(run, monkeypatch, lambda: write_run(run, "a.parquet", "c.parquet", overwrite=True))
    half_swapped = [folder for folder in killed if not (folder / "run.json").exists()][-1]

    killed_again = copies_at_each_change(half_swapped, monkeypatch, lambda: recover(half_swapped))
    assert len(killed_again) > 5
    for folder in killed_again:
        recover(folder)
        assert contents(folder) == old


def copies_at_each_change(folder, monkeypatch, action):
    """The folder as a kill would leave it, before each file that `action` moves or removes."""
    copies = []
    move, remove = GuardedFolder.move, GuardedFolder.remove

    def copy():
        copies.append(shutil.copytree(folder, f"{folder}-{len(copies)}"))

    def moving(guarded, name, new_name):
        copy()
        move(guarded, name, new_name)

    def removing(guarded, names):
        for name in names:
            copy()
            remove(guarded, [name])

    with monkeypatch.context() as patched:
        patched.setattr(GuardedFolder, "move", moving)
        patched.setattr(GuardedFolder, "remove", removing)
        action()
    return [folder.parent / copy for copy in copies]


def recover(folder):
    with pytest.raises(InputError, match="already holds a finished run"):
        write_run(folder, "d.parquet")


@pytest.mark.parametrize("n_moves", range(6))  # three files out, and three in
def test_a_swap_that_fails_is_undone(tmp_path, monkeypatch, n_moves):
    write_run(tmp_path, "a.parquet", "private/b.parquet")
    before = contents(tmp_path)
    moves = []
    move = GuardedFolder.move

    def failing(guarded, name, new_name):
        moves.append(name)
        if len(moves) == n_moves + 1:
            raise OSError("refused")
        move(guarded, name, new_name)

    monkeypatch.setattr(GuardedFolder, "move", failing)
    with pytest.raises(OSError, match="refused"):
        write_run(tmp_path, "a.parquet", "c.parquet", overwrite=True)
    assert contents(tmp_path) == before


def test_a_full_disk_is_named_and_spoils_nothing(tmp_path, monkeypatch):
    simulate(tmp_path, n_patients=10, n_notes=20, quiet=True)
    before = contents(tmp_path)

    def fill(place, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Location, "write_bytes", fill)
    with pytest.raises(RunError, match="A disk is full"):
        simulate(tmp_path, n_patients=10, n_notes=30, overwrite=True, quiet=True)
    assert contents(tmp_path) == before


def test_a_folder_in_use_is_refused(tmp_path):
    with writing(Location.parse(tmp_path), ["a.parquet"], overwrite=False, inputs=[]) as first:
        write_files(first, ["a.parquet"])
        with pytest.raises(InputError, match="in use by another run"):
            write_run(tmp_path, "b.parquet", overwrite=True)
        first.finish({})
    assert set(contents(tmp_path)) == {"a.parquet", "run.json"}


def test_nothing_is_replaced_unasked(tmp_path):
    put(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="already exists"):
        write_run(tmp_path, "a.parquet")
    with pytest.raises(InputError, match="is a file"):
        write_run(tmp_path / "a.parquet", "b.parquet")
    write_run(tmp_path, "b.parquet")
    with pytest.raises(InputError, match="already holds a finished run"):
        write_run(tmp_path, "c.parquet")


def test_a_run_is_replaced_on_a_filesystem_that_is_not_local(tmp_path):
    remote = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    folder = Location(remote, "runs/a", "remote://runs/a", "remote://runs/a")
    put(tmp_path / "runs/a/model/README.txt")
    for names in (["model/model.json", TABLE_OF_PARTS], ["b.csv"]):
        with writing(folder, names, overwrite=True, inputs=[]) as writer:
            write_files(writer, names)
            writer.finish({})
    assert set(contents(tmp_path / "runs/a")) == {"b.csv", "model/README.txt", "run.json"}
    with pytest.raises(InputError, match="is an input"), writing(folder, [], overwrite=True, inputs=[folder]):
        pass


def test_a_folder_that_was_shared_without_private_has_none_for_what_is_private(tmp_path):
    record = write_run(tmp_path, "a.csv", "private/b.csv", TABLE_OF_PARTS)
    folder = Location.parse(tmp_path)
    assert locate(folder, record, TABLE_OF_PARTS).path == str(tmp_path / TABLE_OF_PARTS)
    shutil.rmtree(tmp_path / "private")
    assert locate(folder, record, TABLE_OF_PARTS) is None
    assert read_table(folder, record, "private/b.csv") is None
    (tmp_path / TABLE_OF_PARTS).mkdir(parents=True)  # as a copy that leaves out files, but not folders, has it
    assert locate(folder, record, TABLE_OF_PARTS) is None


@pytest.mark.skipif(os.geteuid() == 0, reason="no folder is closed to root")
def test_a_private_folder_that_is_closed_to_the_reader_counts_as_not_shared(tmp_path):
    write_run(tmp_path, "private/b.csv")
    folder = Location.parse(tmp_path)
    (tmp_path / "private").chmod(0)
    try:
        assert read_table(folder, read_record(folder), "private/b.csv") is None
    finally:
        (tmp_path / "private").chmod(0o700)


def test_a_log_replaces_nothing_and_follows_no_link(tmp_path):
    folder = Location.parse(tmp_path / "run")
    logs = [write_log(folder, text) for text in ("first", "second")]
    assert [log.read_text() for log in logs] == ["first", "second"]
    link(tmp_path / "linked/private", tmp_path / "run/private")
    with pytest.raises(InputError, match="is a link"):
        write_log(Location.parse(tmp_path / "linked"), "third")


def test_a_temporary_result_goes_without_what_the_user_put_there(tmp_path):
    for name in ("plain", "used"):
        write_run(tmp_path / name, "a.csv", "model/model.json", TABLE_OF_PARTS)
        put(tmp_path / name / "private/work/notes-0123456789abcdef/rows.parquet")
    put(tmp_path / "used/model/mine.txt")
    write_run(tmp_path / "used/scored", "b.csv")
    for name in ("plain", "used"):
        remove_run(Location.parse(tmp_path / name))
    assert os.listdir(tmp_path) == ["used"]
    assert set(contents(tmp_path / "used")) == {"model/mine.txt", "scored/b.csv", "scored/run.json"}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (None, "not a finished run"),
        ([], "not the record of a notestat run"),
        ({"format_version": 1, "files": ["../elsewhere"]}, "not the record of a notestat run"),
        ({"format_version": 1, "files": "abc"}, "not the record of a notestat run"),
        ({"format_version": 1, "files": [3]}, "not the record of a notestat run"),
        ({"format_version": 1, "files": ["a"], "parts": {"a": ["../../b"]}}, "not the record of a notestat run"),
        ({"format_version": 99}, "Upgrade notestat"),
        ({"format_version": 1, "command": "pmi", "files": ["pmi.parquet"]}, "pmi.parquet is missing"),
    ],
)
def test_load_says_what_is_wrong_with_a_folder(tmp_path, record, message):
    if record is not None:
        (tmp_path / "run.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match=message):
        load(tmp_path)
