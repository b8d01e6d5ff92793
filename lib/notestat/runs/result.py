"""What a command returns. A result's class names the run's files, so that they are written and loaded alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

from notestat.errors import InputError
from notestat.report.contents import Report
from notestat.report.figures import drawn
from notestat.report.pages import framed
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, read_table
from notestat.store.run_json import FIGURES, TABLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Stored:
    """Marks a result's attribute with the file that holds it. It is None where the folder has no such file."""

    file: str
    read: Callable[[Location, Any, str], object] = read_table  # from the folder, its record and the file's name


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    folder: str
    record: Any  # run.json, as a dict. Each command's result narrows the type.

    # The files that the run can write besides its Stored attributes and run.json. REPORT brings its figures and tables.
    _other_files: ClassVar[tuple[str, ...]] = ()
    # By option, where in the folder a later step of a study finds its input; "" stands for the folder itself.
    _offers: ClassVar[Mapping[str, str]] = {}

    def summary(self) -> str:
        """What the command prints."""
        raise NotImplementedError

    def plot(self, name: str | None = None) -> "Figure":
        """One of the report's figures, newly drawn by Matplotlib. With no name, the error lists the names."""
        report = self._report()
        plots = report.figures if report else {}
        if name is None or name not in plots:
            raise InputError(self._why_no_figure(name, list(plots)))
        figure = drawn(plots[name])
        figure.set_layout_engine("constrained")  # the user may change its size or its labels
        return figure

    def _report(self) -> Report | None:
        """The page, the figures and the main tables, made from the record and the attributes. None for no report.

        `Run.finish` calls this with the tables that it was given, before any file is in place. `plot` calls it for
        any folder: an older one may lack a column, and a shared one lacks `private/`.
        """
        return None

    def _why_no_figure(self, name: str | None, names: list[str]) -> str:
        file = f"{FIGURES}/{name}.svg"
        if file in self.record["files"]:
            return (
                f"The figure {name!r} is drawn from tables under private/, which this copy of the run lacks. "
                f"Use {Location.parse(self.folder) / file}, or load the whole run folder."
            )
        if not names:
            return "This run has no figure that can be drawn. Its results are in its summary and its tables."
        fact = "plot needs the name of a figure" if name is None else f"This run has no figure {name!r}"
        return f"{fact}. Choose one of: {', '.join(names)}."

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
        files = [*(stored.file for stored in cls._stored().values()), *cls._other_files]
        return [*files, FIGURES, TABLES] if REPORT in files else files

    @classmethod
    def _load(cls, folder: Location, record: Any, **at_hand: object) -> Self:
        """The result of the run in `folder`. Attributes that are `at_hand` are not read again."""
        missing = {name: stored for name, stored in cls._stored().items() if name not in at_hand}
        read = {name: stored.read(folder, record, stored.file) for name, stored in missing.items()}
        return cls(str(folder), record, **at_hand, **read)
