"""`load`: a run folder back to its result."""

from notestat.commands import COMMANDS, find_command
from notestat.errors import InputError
from notestat.runs.result import Result
from notestat.store.location import Location, PathLike
from notestat.store.run_folder import read_record


def load(folder: PathLike) -> Result:
    """The result of the run that wrote `folder`, as its command returned it.

    Where the folder was shared without `private/`, what lay there is None.
    """
    place = Location.parse(folder)
    record = read_record(place)
    if record.get("command") not in COMMANDS:
        raise InputError(f"{place} is from a command that this notestat lacks. A later one wrote it. Upgrade notestat.")
    return find_command(record["command"]).result._load(place, record)
