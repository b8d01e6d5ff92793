import os
from pathlib import Path

import pytest

from notestat import InputError
from notestat.runs.progress import Progress
from notestat.store.location import Location
from notestat.store.stages import Stages, file_fingerprint, working
from tests.store.folders import contents, link, put, write_parts

QUIET = Progress(quiet=True)


class Maker:
    def __init__(self, folder):
        self.stages = Stages(Location.parse(folder), QUIET)
        self.calls = 0

    def __call__(self, inputs, fail=False):
        def write(folder):
            self.calls += 1
            assert not folder.exists()  # or Spark would refuse it
            (folder / "part.parquet").write_text("rows")
            if fail:
                raise KeyboardInterrupt
            return {"rows": 3}

        return self.stages.make("stage", "Making", inputs, write)


def test_a_stage_is_made_once_for_its_inputs(tmp_path):
    make = Maker(tmp_path)
    first, again = make([1, frozenset("ab")]), make([1, frozenset("ba")])
    assert (make.calls, again.counts, again.fingerprint) == (1, {"rows": 3}, first.fingerprint)
    assert make([2, frozenset("ab")]).fingerprint != first.fingerprint
    assert make.calls == 2


def test_an_unfinished_damaged_or_discarded_stage_is_made_again(tmp_path):
    make = Maker(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        make(1, fail=True)
    assert contents(tmp_path) == {}
    (make(1).folder / "part.parquet").write_text("cut")
    assert (make(1).folder / "part.parquet").read_text() == "rows"
    make(1).discard()
    assert os.listdir(tmp_path) == []
    assert make.calls == 3


def test_what_a_kill_left_of_a_stage_is_cleared(tmp_path):
    make = Maker(tmp_path)
    folder, _ = make.stages.place_for("stage", 1)
    write_parts(folder / "_temporary/0/_temporary/attempt_1")
    put(Path(folder.path, "_stage.json"), '{"files": {"cut')
    assert make(1).folder == folder
    assert set(contents(folder.path)) == {"_stage.json", "part.parquet"}


def test_a_file_that_no_task_committed_is_not_data(tmp_path):
    make = Maker(tmp_path / "_work")
    folder = Path(make(1).folder.path)
    put(folder / "_temporary/0/_temporary/attempt_1/part.parquet", "rows")
    put(folder / ".hidden/other.parquet")
    assert [file.path for file in make(1).data_files()] == [str(folder / "part.parquet")]
    assert make.calls == 1


def test_a_copy_of_a_part_under_the_same_name_does_not_pass_for_the_stage(tmp_path):
    make = Maker(tmp_path)
    copy = put(Path(make(1).folder.path, "backup/part.parquet"), "rows")
    assert [file.base_name for file in make(1).data_files()] == ["part.parquet"]
    assert make.calls == 2
    assert copy.read_text() == "rows"


def test_a_stage_is_made_beside_a_link_in_its_place(tmp_path):
    make = Maker(tmp_path / "work")
    put(tmp_path / "elsewhere/rows.parquet")
    link(Path(make.stages.place_for("stage", 1)[0].path), tmp_path / "elsewhere")
    before = contents(tmp_path)
    make(1)
    make(1)
    assert make.calls == 1
    make.stages.remove_all()
    assert contents(tmp_path) == before


def test_clearing_a_work_folder_leaves_the_users_files_and_the_inputs(tmp_path):
    work = tmp_path / "work"
    make = Maker(work)
    kept = [
        put(Path(make(1).folder.path, "mine.txt")),
        put(work / "backup-0123456789abcdef"),
        put(work / "notes-0123456789abcdef/part-0.parquet"),
        put(work / "notes-0123456789abcdef.lock"),
        put(work / "notes-fedcba9876543210/rows.parquet", "an input"),
    ]
    put(work / "dates-0123456789abcdef.lock", "")
    with working(Location.parse(work), QUIET, keep=False, inputs=[Location.parse(kept[-1].parent)]):
        pass
    assert {work / name for name in contents(work)} == set(kept)


def test_a_work_folder_goes_on_success_unless_it_is_kept_or_the_user_made_it(tmp_path):
    (tmp_path / "theirs").mkdir()
    for name, keep in [("default", False), ("kept", True), ("theirs", False)]:
        with working(Location.parse(tmp_path / name), QUIET, keep=keep) as stages:
            stages.make("stage", "", 1, write_parts)
    assert sorted(os.listdir(tmp_path)) == ["kept", "theirs"]
    assert os.listdir(tmp_path / "theirs") == []


def test_a_link_in_place_of_the_default_work_folder_is_refused(tmp_path):
    link(tmp_path / "private/work", tmp_path)
    with (
        pytest.raises(InputError, match="is a link"),
        working(Location.parse(tmp_path) / "private/work", QUIET, keep=False),
    ):
        pass


def test_a_file_changed_in_place_with_its_size_and_date_kept_has_a_new_fingerprint(tmp_path):
    file = tmp_path / "notes.csv"
    file.write_text("old")
    before, stat = file_fingerprint(Location.parse(file)), file.stat()
    assert file_fingerprint(Location.parse(file)) == before
    while file.stat().st_ctime_ns == stat.st_ctime_ns:  # until the file system's clock has ticked
        file.write_text("new")
        os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert file_fingerprint(Location.parse(file)) != before
