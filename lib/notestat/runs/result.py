"""What a command returns. A result's class names the run's files, so that they are written and loaded alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from notestat.report.pages import framed
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, read_table


@dataclass(frozen=True)
class Stored:
    """Marks a result's attribute with the file that holds it. It is None where the folder has no such file."""

    file: str
    read: Callable[[Location, Any, str], object] = read_table  # from the folder, its record and the file's name


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    folder: str
    record: Any  # run.json, as a dict. Each command's result narrows the type.

    # The files that the run can write besides its Stored attributes and run.json.
    _other_files: ClassVar[tuple[str, ...]] = ()
    # By option, where in the folder a later step of a study finds its input; "" stands for the folder itself.
    _offers: ClassVar[Mapping[str, str]] = {}

    def summary(self) -> str:
        """What the command prints."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str | None:
        """For a notebook: the report, in a frame so that its styles and the notebook's stay apart."""
        report = Location.parse(self.folder) / REPORT
        if REPORT not in self.record["files"] or not report.exists():
            return None
        return framed(report.read_text())

    def _tables(self) -> dict[str, Any]:
        """The Stored attributes that this run has."""
        return {name: getattr(self, name) for name in self._stored() if getattr(self, name) is not None}

    @classmethod
    def _stored(cls) -> dict[str, Stored]:
        """By attribute, in their order."""
        marks = {field.name: getattr(field.type, "__metadata__", ()) for field in fields(cls)}
        return {name: mark for name in marks for mark in marks[name] if isinstance(mark, Stored)}

    @classmethod
    def _files(cls) -> list[str]:
        """Every file that the run can write, but for run.json."""
        return [*(stored.file for stored in cls._stored().values()), *cls._other_files]

    @classmethod
    def _load(cls, folder: Location, record: Any, **at_hand: object) -> Self:
        """The result of the run in `folder`. Attributes that are `at_hand` are not read again."""
        missing = {name: stored for name, stored in cls._stored().items() if name not in at_hand}
        read = {name: stored.read(folder, record, stored.file) for name, stored in missing.items()}
        return cls(str(folder), record, **at_hand, **read)
