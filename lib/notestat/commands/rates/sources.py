"""Finding the columns that the options name: built in, in the cohort, or in the notes."""

from dataclasses import dataclass, field, replace

from notestat.commands.rates.settings import EVENT, PERIOD, RatesSettings
from notestat.errors import InputError
from notestat.inputs.columns import Column, same_name
from notestat.inputs.table import Table
from notestat.pipeline.cohort import open_sample
from notestat.pipeline.notes import open_notes_of
from notestat.pipeline.review_files import ReviewRequest, open_review
from notestat.pipeline.terms import ListedTerms, terms_of
from notestat.report.rates.record import ANY_CONCEPT
from notestat.report.text import column_list
from notestat.schema import RECORD_LENGTH

# --by can name any column, so that the cohort's own labels are not read.
_NO_LABEL = {"label": Column((), "", required=False)}
# These names find the layout's column, such as MIMIC's CATEGORY.
_LAYOUTS_COLUMNS = ("note_type", "author_id")
_NO_GROUPS = ("patient_id", "note_id", "text")


@dataclass(frozen=True)
class Source:
    """A column that an option names."""

    name: str  # as it was typed
    column: str  # ours, in the notes once the cohort's columns are joined to them
    table: Table  # where it comes from
    is_built_in: bool = False

    @property
    def holds_ids(self) -> bool:
        """Whether it is the notes' column of authors or of encounters."""
        names = self.table.names
        return self.column in names and names[self.column] in (names.get("author_id"), names.get("encounter_id"))

    def table_with(self, ours: str) -> Table:
        """The table for a message that speaks of this column as `ours`."""
        return replace(self.table, names={ours: self.table.names.get(self.column, self.name)})


@dataclass(frozen=True)
class Inputs:
    listed: ListedTerms
    review: ReviewRequest | None
    notes: Table
    cohort: Table | None
    by: Source
    covariates: list[Source]
    event: Source | None  # a column of dates
    has_authors: bool
    warnings: list[str]


def open_inputs(settings: RatesSettings) -> Inputs:
    """It needs no Spark, and reads only the tables' first lines."""
    listed = terms_of(settings)
    if settings.any_concept and ANY_CONCEPT in listed.terms.concepts().to_pylist():
        raise InputError(f"A concept is named {ANY_CONCEPT!r}. --any-concept adds an outcome of that name. Rename it.")
    review = open_review(settings, listed.terms)
    event_columns = [settings.event] if settings.event and not settings.event_day else []
    names = [settings.grouped_by, *settings.adjust, *event_columns]
    cohort = None
    if settings.cohort is not None:
        _, cohort = open_sample(settings, names, more=_NO_LABEL, needed=[], needs_label=False)
    notes = _open_notes(settings, names, cohort)

    finder = _Finder(settings, notes, cohort)
    by = finder.find(0, settings.grouped_by, "--by")
    covariates = [finder.find(place, name, "--adjust") for place, name in enumerate(settings.adjust, start=1)]
    event = finder.in_tables(len(names) - 1, names[-1], "--event") if event_columns else None
    # A plain table's column is used only if it is named, so that a result does not change with a column's name.
    is_found = settings.authors and notes.layout is not None
    has_authors = "author_id" in notes.names and (is_found or bool(settings.author_col))
    return Inputs(listed, review, notes, cohort, by, covariates, event, has_authors, finder.warnings)


def _own_column(place: int) -> str:
    return f"own_{place}"


def _cohort_column(place: int) -> str:
    """As `open_sample` names it."""
    return f"covariate_{place}"


def _open_notes(settings: RatesSettings, names: list[str], cohort: Table | None) -> Table:
    also: dict[str, str | None] = {ours: None for ours in _LAYOUTS_COLUMNS if any(same_name(ours, n) for n in names)}
    if settings.authors:
        also["author_id"] = None
    if cohort and "index_date" in cohort.names:
        also["date"] = "--index-dates chooses notes by their date."
    if settings.period or settings.event:
        also["date"] = f"{'--period' if settings.period else '--event'} goes by the notes' dates."
    own_columns = {
        _own_column(place): Column((name,), "", required=False, may_hold_dates=True)
        for place, name in enumerate(names)
        if not (cohort and _cohort_column(place) in cohort.names)
    }
    return open_notes_of(settings, also=also, more=own_columns)


@dataclass(frozen=True)
class _Finder:
    settings: RatesSettings
    notes: Table
    cohort: Table | None
    warnings: list[str] = field(default_factory=list)

    def find(self, place: int, name: str, flag: str) -> Source:
        built_in = {PERIOD: self.settings.period, EVENT: self.settings.event, RECORD_LENGTH: flag == "--adjust"}
        ours = next((ours for ours, is_there in built_in.items() if is_there and same_name(ours, name)), None)
        if ours is None:
            return self.in_tables(place, name, flag)
        for table in (self.cohort, self.notes):
            if table and table.has_column(name) and not same_name(name, self.settings.event or ""):
                self.warnings.append(
                    f"The column {name!r} of {table.shown} was not used: in {flag}, that name stands for the one that "
                    "is built in. To use your own, rename it."
                )
        return Source(ours, ours, self.notes, is_built_in=True)

    def in_tables(self, place: int, name: str, flag: str) -> Source:
        if self.cohort and _cohort_column(place) in self.cohort.names:
            if self.notes.has_column(name):
                self.warnings.append(
                    f"The notes and the cohort both have a column {name!r}, and the cohort's was used. To use the "
                    "notes', rename one of them."
                )
            return Source(name, _cohort_column(place), self.cohort)
        candidates = [_own_column(place), *(ours for ours in _LAYOUTS_COLUMNS if same_name(ours, name))]
        column = next((column for column in candidates if column in self.notes.names), None)
        if column is None:
            raise self._not_found(name, flag)
        if self.notes.names[column] in map(self.notes.names.get, _NO_GROUPS):
            raise InputError(
                f"{self.notes.describe_column(column)} holds the notes' text or ids. {flag} needs something that "
                "many patients share. Name another column."
            )
        return Source(name, column, self.notes)

    def _not_found(self, name: str, flag: str) -> InputError:
        fact = f"{self.notes.shown} has no column {name!r}"
        if self.cohort:
            fact += f", nor has {self.cohort.shown}"
        others = [
            f" Not yet used: the {whose} {column_list(table.unused_columns)}."
            for whose, table in (("cohort's", self.cohort), ("notes'", self.notes))
            if table and table.unused_columns
        ]
        fix = "Correct the name." if self.cohort else "Correct the name, or add the --cohort that has it."
        if same_name(name, PERIOD) or same_name(name, EVENT):
            fix = f"To have it made from the notes' dates, add --{name.lower()}."
        return InputError(f"{fact}. It was named in {flag}.{''.join(others)} {fix}")
