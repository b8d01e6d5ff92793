"""Small runs, and a view of a folder in which any change to a file or a link shows."""

import os
import shutil
import uuid
from pathlib import Path

from hypothesis import strategies as st

from notestat.store.location import Location
from notestat.store.run_folder import writing

TABLE_OF_PARTS = "private/tokens.parquet"


def write_parts(folder):
    """What Spark leaves in a table's folder."""
    part = f"part-00000-{uuid.uuid4()}-c000.snappy.parquet"
    for name in (part, f".{part}.crc", "_SUCCESS", "._SUCCESS.crc"):
        with (folder / name).create() as file:
            file.write(b"rows")


def write_files(writer, names):
    for name in names:
        if name == TABLE_OF_PARTS:
            write_parts(writer.place_for(name))
        else:
            writer.write_text(name, f"notestat's {uuid.uuid4()}")


def write_run(folder, *names, overwrite=False, inputs=(), finish=True):
    with writing(Location.parse(folder), names, overwrite=overwrite, inputs=map(Location.parse, inputs)) as writer:
        write_files(writer, names)
        return writer.finish({}) if finish else None


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def contents(folder):
    """Each file's bytes and each link's target, by its path within the folder. No link is followed."""
    by_name = {}
    for parent, folders, files in os.walk(folder):
        for name in [*folders, *files]:
            path = Path(parent, name)
            if path.is_symlink():
                by_name[path.relative_to(folder).as_posix()] = os.readlink(path)
            elif path.is_file():
                by_name[path.relative_to(folder).as_posix()] = path.read_bytes()
    return by_name


# Where notestat keeps, or has kept, files of its own.
PLACES = [
    "run.json",
    "run.json.draft",
    "report.html",
    "model",
    "private",
    "private/lock",
    "private/steps.json.draft",
    "private/work",
    "private/work/notes-0123456789abcdef",
    "private/work/notes-0123456789abcdef.lock",
    "private/unfinished",
    "private/unfinished/run.json",
    "private/replaced/run/run.json",
]
KINDS = ["file", "folder", "link to a file", "link to a folder", "dangling link", "moved away and linked"]


def plantings(names):
    """What a user may do to a run folder: put something at a name, or into the nth of the folders that are there."""
    places = st.sampled_from([*PLACES, *names, *(f"{name}.draft" for name in names)]) | st.integers(0, 30)
    return st.lists(st.tuples(places, st.sampled_from(KINDS)), max_size=3)


def plant(top, run, chosen):
    """Carry out `plantings`, and return the files and links that are now the user's, as `contents(top)` has them."""
    users = {}
    for place, kind in chosen:
        before = contents(top)
        folders = sorted(Path(parent) for parent, _, _ in os.walk(run)) or [run]
        path = folders[place % len(folders)] / "mine.parquet" if isinstance(place, int) else run / place
        if not any(parent.is_symlink() or parent.is_file() for parent in path.parents if top in parent.parents):
            _plant_one(path, kind, outside=top / f"outside-{uuid.uuid4()}")
        users |= dict(contents(top).items() - before.items())
    return users


def _plant_one(path, kind, outside):
    if os.path.lexists(path):
        is_notestats = not path.is_symlink() and not _holds_a_users_file(path)
        if kind == "moved away and linked" and is_notestats:
            link(path, shutil.move(path, outside))
    elif kind == "file":
        put(path)
    elif kind == "folder":
        put(path / "mine.parquet")
    elif kind == "link to a file":
        link(path, put(outside))
    elif kind == "link to a folder":
        link(path, put(outside / "rows.parquet").parent)
    else:
        link(path, outside)


def _holds_a_users_file(path):
    held = contents(path).values() if path.is_dir() else [path.read_bytes()]
    return any(content == b"mine" or isinstance(content, str) for content in held)
