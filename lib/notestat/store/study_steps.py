"""private/steps.json: which runs in a study's folder are the study's own, and what each was made from."""

import json
import re

from notestat.errors import RunError
from notestat.store.location import Kind, Location
from notestat.store.ownership import GuardedFolder
from notestat.store.run_json import PRIVATE, are_inner_names

STEPS = f"{PRIVATE}/steps.json"

# A run's fingerprint, by its folder within the study's. None marks a run that was started and not finished.
Fingerprints = dict[str, str | None]


def read_steps(folder: Location) -> Fingerprints:
    """The runs that the study has written or started. Empty for a new study."""
    guarded = GuardedFolder(folder)
    kind = guarded.kind(STEPS)
    if kind is Kind.NOTHING:
        return {}
    if kind is not Kind.FILE:
        raise guarded.in_the_way(STEPS)
    try:
        return _checked(json.loads((folder / STEPS).read_text()))
    except ValueError as error:
        raise RunError(
            f"{folder / STEPS} is damaged, or another program wrote it. It says which steps are finished. "
            "Move it away, and run the study again with --overwrite."
        ) from error


def write_steps(folder: Location, steps: Fingerprints) -> None:
    """Replace the file, or remove it if there are no steps. One that is not notestat's is refused."""
    read_steps(folder)
    guarded = GuardedFolder(folder)
    guarded.remove(guarded.drafts_of(STEPS))
    if steps:
        (folder / STEPS).write_text(json.dumps(steps))
    else:
        guarded.remove([STEPS])


def _checked(steps: object) -> Fingerprints:
    if not isinstance(steps, dict) or not are_inner_names(list(steps)):
        raise ValueError("it is not a table of the steps' folders")
    if not all(value is None or re.fullmatch("([0-9a-f]{64})?", str(value)) for value in steps.values()):
        raise ValueError("it holds something other than fingerprints")
    return steps
