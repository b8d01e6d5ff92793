import os
import stat

import pytest

from notestat.runs.progress import Progress
from notestat.store.location import Location
from notestat.store.stages import working
from notestat.store.temporary import temporary_folder
from tests.store.folders import write_parts, write_run


@pytest.fixture
def umask():
    before = os.umask(0o022)
    yield os.umask
    os.umask(before)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize(("mask", "expected"), [(0o022, 0o700), (0o027, 0o700), (0o002, 0o770), (0o000, 0o770)])
def test_private_and_work_folders_are_open_only_to_a_group_that_may_write(tmp_path, umask, mask, expected):
    umask(mask)
    write_run(tmp_path / "run", "a.csv", "private/b.csv")
    with working(Location.parse(tmp_path / "deep/work"), Progress(quiet=True), keep=True) as stages:
        stages.make("tokens", "", 1, write_parts)
    result = temporary_folder(Location.parse(tmp_path / "other"))

    closed = [tmp_path / "run/private", tmp_path / "deep/work", tmp_path / "other", result.path]
    assert [mode(folder) for folder in closed] == [expected] * 4
    assert mode(tmp_path / "run") == mode(tmp_path / "deep") == 0o777 & ~mask
    assert mode(tmp_path / "run/a.csv") == 0o666 & ~mask


def test_a_default_acl_that_lets_the_group_write_is_followed(tmp_path, umask):
    # Linux's form of u::rwx,g::rwx,o::r-x: a version, then each entry's tag, bits and id.
    acl = bytes.fromhex("02000000 01000700ffffffff 04000700ffffffff 20000500ffffffff")
    try:
        os.setxattr(tmp_path, "system.posix_acl_default", acl)
    except (AttributeError, OSError):
        pytest.skip("this file system has no default ACLs")
    write_run(tmp_path / "run", "private/b.csv")
    assert mode(tmp_path / "run/private") == 0o770


def test_a_folder_that_the_user_made_keeps_its_mode(tmp_path, umask):
    (tmp_path / "private").mkdir()
    (tmp_path / "work").mkdir()
    write_run(tmp_path, "a.csv")
    write_run(tmp_path, "private/b.csv", overwrite=True)
    with working(Location.parse(tmp_path / "work"), Progress(quiet=True), keep=True):
        pass
    assert mode(tmp_path / "private") == mode(tmp_path / "work") == 0o755


def test_the_private_folder_of_a_run_that_is_replaced_is_closed(tmp_path, umask):
    write_run(tmp_path, "private/b.csv")
    (tmp_path / "private").chmod(0o755)
    write_run(tmp_path, "private/b.csv", overwrite=True)
    assert mode(tmp_path / "private") == 0o700
