"""The run folder of a call from Python that names none."""

import atexit
import tempfile
from contextlib import suppress

from notestat.errors import InputError, RunError
from notestat.store.location import Kind, Location, random_name
from notestat.store.ownership import GuardedFolder, remove_if_empty
from notestat.store.run_json import PRIVATE, read_record
from notestat.store.study_steps import read_steps, write_steps
from notestat.store.work_folder import DEFAULT_WORK_FOLDER, WorkFolder


def temporary_folder(work_folder: Location | None) -> Location:
    """A new private folder, whose run goes when Python exits. It is in any work folder, which the workers can see."""
    if work_folder is None:
        folder = Location.parse(tempfile.mkdtemp(prefix="notestat-"))
    else:
        work_folder.make_private_folder()
        folder = work_folder / f"result-{random_name()}{random_name()}"  # longer than a stage's name
        folder.make_private_folder()
    atexit.register(remove_run, folder)
    return folder


def remove_run(folder: Location) -> None:
    """Remove a run or a study, with its stages. Whatever else was put in its folder stays."""
    if folder.kind() is not Kind.FOLDER:
        return
    guarded = GuardedFolder(folder)
    with suppress(InputError, RunError):  # then nothing says which steps are the study's
        for step in read_steps(folder):
            if guarded.kind(step) is Kind.FOLDER:
                remove_run(folder / step)
                remove_if_empty((folder / step).parent)
        write_steps(folder, {})
    with suppress(InputError):  # a run that failed has no record
        guarded.remove(guarded.files_of_run(read_record(folder)))
    if guarded.kind(DEFAULT_WORK_FOLDER) is Kind.FOLDER:
        WorkFolder(folder / DEFAULT_WORK_FOLDER).clear()
    guarded.remove_empty_folders(PRIVATE)
    remove_if_empty(folder)
