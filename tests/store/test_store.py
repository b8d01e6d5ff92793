import errno
import itertools
import json
import os
import shutil

import pandas as pd
import pytest

from notestat import InputError, load, simulate
from notestat.errors import RunError
from notestat.runs.progress import Progress
from notestat.store.location import Location
from notestat.store.run_folder import writing
from notestat.store.stages import Stages, file_fingerprint


class Maker:
    def __init__(self, folder):
        self.stages, self.calls = Stages(Location.parse(folder), Progress(quiet=True)), 0

    def __call__(self, inputs, fail=False):
        def write(folder):
            self.calls += 1
            (folder / "part.parquet").write_text("rows")
            if fail:
                raise KeyboardInterrupt
            return {"rows": 3}

        return self.stages.make("stage", "Making", inputs, write)


def test_a_stage_is_made_once_for_its_inputs(tmp_path):
    make = Maker(tmp_path)
    first, again = make([1, frozenset("ab")]), make([1, frozenset("ba")])
    assert (make.calls, again.tallies, again.fingerprint) == (1, {"rows": 3}, first.fingerprint)
    assert make([2, frozenset("ab")]).fingerprint != first.fingerprint
    assert make.calls == 2


def test_an_unfinished_or_damaged_stage_is_made_again(tmp_path):
    make = Maker(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        make(1, fail=True)
    (make(1).folder / "part.parquet").write_text("cut")
    assert (make(1).folder / "part.parquet").read_text() == "rows"
    assert make.calls == 3


def test_a_file_changed_in_place_with_its_size_and_date_kept_has_a_new_fingerprint(tmp_path):
    file = tmp_path / "notes.csv"
    file.write_text("old")
    before, stat = file_fingerprint(Location.parse(file)), file.stat()
    assert file_fingerprint(Location.parse(file)) == before
    while file.stat().st_ctime_ns == stat.st_ctime_ns:  # until the file system's clock has ticked
        file.write_text("new")
        os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert file_fingerprint(Location.parse(file)) != before


def write_run(folder, *names, overwrite=False, inputs=(), finish=True):
    with writing(Location.parse(folder), names, overwrite=overwrite, inputs=map(Location.parse, inputs)) as writer:
        for name in names:
            writer.write_table(name, pd.DataFrame({"n": [len(names)]}))
        if finish:
            writer.finish({})


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_overwriting_removes_the_old_runs_files_and_no_others(tmp_path):
    write_run(tmp_path, "a.parquet", "private/b.parquet")
    (tmp_path / "private/mine.txt").write_text("kept")
    write_run(tmp_path.as_uri(), "c.parquet", overwrite=True)
    assert set(files(tmp_path)) == {"c.parquet", "private/mine.txt", "run.json"}


def test_a_failed_overwrite_leaves_the_old_run_whole(tmp_path):
    write_run(tmp_path, "a.parquet")
    before = files(tmp_path)
    write_run(tmp_path, "a.parquet", "b.parquet", overwrite=True, finish=False)
    assert files(tmp_path) == before


def test_a_swap_that_fails_or_is_killed_at_any_step_leaves_the_old_run(tmp_path, monkeypatch):
    write_run(run := tmp_path / "run", "a.parquet", "private/b.parquet")
    before, move_to = files(run), Location.move_to
    for n_moves in range(6):  # three files out, and three in
        moves, killed = itertools.count(), tmp_path / str(n_moves)

        def failing(place, target, moves=moves, n_moves=n_moves, killed=killed):
            if next(moves) == n_moves:
                shutil.copytree(run, killed)
                raise OSError
            move_to(place, target)

        monkeypatch.setattr(Location, "move_to", failing)
        with pytest.raises(OSError):  # noqa: PT011
            write_run(run, "a.parquet", "c.parquet", overwrite=True)
        assert files(run) == before
        assert (killed / "run.json").exists() == (n_moves == 0)
        with pytest.raises(InputError, match="already holds a finished run"):
            write_run(killed, "d.parquet")
        assert files(killed) == before


def test_a_full_disk_is_named_and_spoils_nothing(tmp_path, monkeypatch):
    simulate(tmp_path, n_patients=10, n_notes=20, quiet=True)
    before = files(tmp_path)

    def fill(place, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Location, "write_bytes", fill)
    with pytest.raises(RunError, match="A disk is full"):
        simulate(tmp_path, n_patients=10, n_notes=30, overwrite=True, quiet=True)
    assert files(tmp_path) == before


def test_a_folder_in_use_is_refused(tmp_path):
    with writing(Location.parse(tmp_path), ["a.parquet"], overwrite=False, inputs=[]) as first:
        first.write_table("a.parquet", pd.DataFrame({"n": [1]}))
        with pytest.raises(InputError, match="in use by another run"):
            write_run(tmp_path, "b.parquet", overwrite=True)
        first.finish({})
    assert set(files(tmp_path)) == {"a.parquet", "run.json"}


def test_nothing_is_replaced_unasked(tmp_path):
    (tmp_path / "a.parquet").write_text("the user's")
    with pytest.raises(InputError, match="already exists"):
        write_run(tmp_path, "a.parquet")
    with pytest.raises(InputError, match="is a file"):
        write_run(tmp_path / "a.parquet", "b.parquet")
    write_run(tmp_path, "b.parquet")
    with pytest.raises(InputError, match="already holds a finished run"):
        write_run(tmp_path, "c.parquet")
    with pytest.raises(InputError, match="is an input"):
        write_run(tmp_path, "c.parquet", overwrite=True, inputs=[tmp_path / "b.parquet"])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (None, "not a finished run"),
        ([], "not the record of a notestat run"),
        ({"format_version": 1, "files": ["../elsewhere"]}, "not the record of a notestat run"),
        ({"format_version": 99}, "Upgrade notestat"),
        ({"format_version": 1, "command": "pmi", "files": ["pmi.parquet"]}, "pmi.parquet is missing"),
    ],
)
def test_load_says_what_is_wrong_with_a_folder(tmp_path, record, message):
    if record is not None:
        (tmp_path / "run.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match=message):
        load(tmp_path)
