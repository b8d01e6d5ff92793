"""`load`: a run folder back to its result."""

from notestat.errors import InputError
from notestat.store.location import Location, PathLike
from notestat.store.run_folder import read_record
from notestat.workflows.pmi import PmiResult
from notestat.workflows.simulate import SimulateResult
from notestat.workflows.tokenize import TokenizeResult


def load(folder: PathLike) -> PmiResult | TokenizeResult | SimulateResult:
    """The result of the run that wrote `folder`, as its command returned it."""
    place = Location.parse(folder)
    record = read_record(place)
    match record.get("command"):
        case "pmi":
            return PmiResult._load(place, record)
        case "tokenize":
            return TokenizeResult._load(place, record)
        case "simulate":
            return SimulateResult._load(place, record)
    raise InputError(f"{place} is from a command that this notestat lacks. A later one wrote it. Upgrade notestat.")
