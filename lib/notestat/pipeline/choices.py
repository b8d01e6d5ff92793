"""Arriving at a `NoteSelection`: from the options and, where a saved model is applied, from its training."""

from collections.abc import Iterator

from notestat.inputs.table import Table
from notestat.note_selection import NoteSelection, Period, type_key
from notestat.pipeline.sections import section_choices
from notestat.runs.settings import CohortOptions, NotesOptions, PeriodOptions, TextOptions


def selection_from_options(
    settings: NotesOptions, cohort: Table | None, training: NoteSelection | None = None
) -> NoteSelection:
    """What the options choose. The sections and the cues are a model's `training`'s, unless the user chose them."""
    period = None
    if cohort and "index_date" in cohort.names:
        period = Period()
        if isinstance(settings, PeriodOptions):
            period = Period(gap_days=settings.gap_days, lookback_days=settings.lookback_days)
    sentences = settings if isinstance(settings, TextOptions) else TextOptions.model_construct()
    return NoteSelection.model_validate(
        {
            "types": settings.note_type,
            "since": settings.since,
            "until": settings.until,
            "drop_duplicates": settings.drop_duplicates,
            "period": period,
            "ignores_index_dates": isinstance(settings, CohortOptions) and not settings.index_dates,
            "copies": sentences.copies,
            "templates": sentences.templates or None,
            **(section_choices(settings, training) if isinstance(settings, TextOptions) else {}),
        }
    )


def uses_index_dates(settings: CohortOptions, training: NoteSelection | None) -> bool:
    """Whether a cohort's index dates count: as the user says, or else as in a model's training."""
    has_chosen = "index_dates" in settings.model_fields_set or settings.index_date_col is not None
    if training and training.ignores_index_dates and not has_chosen:
        return False
    return settings.index_dates


def counts_once(settings: NotesOptions, training: NoteSelection | None) -> bool:
    """Whether a sentence counts once in a record: as the user says, or else as in a model's training."""
    if training and "copies" not in settings.model_fields_set:
        return training.copies == "once"
    return isinstance(settings, TextOptions) and settings.copies == "once"


def following_training(
    selection: NoteSelection, settings: NotesOptions, training: NoteSelection, types_at_hand: set[str]
) -> NoteSelection:
    """`selection` with a model's own choices wherever the user made none. `types_at_hand` are the notes' `type_key`s.

    Its calendar dates are not taken over, since a model is mostly applied to later notes.
    """
    changes: dict[str, object] = {}
    if not selection.types:
        changes["types"] = tuple(name for name in training.types if type_key(name) in types_at_hand)
    if "drop_duplicates" not in settings.model_fields_set:
        changes["drop_duplicates"] = training.drop_duplicates
    if selection.period and training.period:
        changes["period"] = training.period
    if "copies" not in settings.model_fields_set:
        changes["copies"] = training.copies
    has_chosen_templates = isinstance(settings, TextOptions) and settings.templates is not None
    if not has_chosen_templates or selection.templates == training.templates:
        changes["templates"] = training.templates
        changes["template_hashes"] = training.template_hashes
    return selection.model_copy(update=changes)


def differences(selection: NoteSelection, training: NoteSelection) -> Iterator[str]:
    """A warning for each way in which `selection` differs from a model's training.

    A model of format 1 kept only some of its choices. The others are unset in `training`, and are not compared.
    """
    is_known = training.model_fields_set.__contains__
    if is_known("types") and set(map(type_key, training.types)) != set(map(type_key, selection.types)):
        yield (
            f"The model learnt from notes of {_types(training)}. Here notes of {_types(selection)} count. "
            "--note-type chooses the types, and --type-col names their column."
        )
    if is_known("since") and (training.since, training.until) != (selection.since, selection.until):
        yield (
            f"The model learnt from notes {_dates(training)}. Here notes {_dates(selection)} count. "
            "--since and --until choose the dates."
        )
    if is_known("drop_duplicates") and training.drop_duplicates != selection.drop_duplicates:
        in_training, here = ("dropped", "kept") if training.drop_duplicates else ("kept", "dropped")
        yield f"Duplicate notes were {in_training} in the model's training. Here they are {here} (--drop-duplicates)."
    if is_known("copies") and training.copies != selection.copies:
        yield f"The model was trained with --copies {training.copies}. Here it is --copies {selection.copies}."
    if is_known("templates") and training.templates != selection.templates:
        yield (
            f"In the model's training, {_templates(training)} were left out. Here {_templates(selection)} are. "
            "Leave out --templates to follow the model."
        )
    # Models from before sections could be chosen name none, and used all.
    if is_known("copies") and _sections(training) != _sections(selection):
        yield (
            f"The model learnt from {_sections(training)}. Here it is given {_sections(selection)}. "
            "Leave out --sections and --skip-sections to follow the model."
        )
    if training.cues and training.cues != selection.cues:
        yield "--cues gives other rules for assertions and sections than the model's own. Leave it out to use those."
    if training.period and not selection.period:
        yield "The model learnt from notes before an index date. Here there is none, so all notes count."
    if is_known("period") and selection.period and not training.period:
        yield (
            "The model learnt from notes with no index date. Here only the notes before each patient's index date "
            "count. To use all, pass --no-index-dates."
        )


def _types(selection: NoteSelection) -> str:
    if not selection.types:
        return "all types"
    noun = "the type" if len(selection.types) == 1 else "the types"
    return f"{noun} {', '.join(map(repr, selection.types))}"


def _sections(selection: NoteSelection) -> str:
    if selection.skip_sections:
        return f"all sections but {', '.join(sorted(selection.skip_sections))}"
    return f"only the sections {', '.join(sorted(selection.sections))}" if selection.sections else "all sections"


def _templates(selection: NoteSelection) -> str:
    return f"the templates of {selection.templates:,} or more patients" if selection.templates else "no templates"


def _dates(selection: NoteSelection) -> str:
    since = f"from {selection.since}" if selection.since else ""
    until = f"up to {selection.until}" if selection.until else ""
    return f"{since} {until}".strip() or "of all dates"
