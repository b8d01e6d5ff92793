"""What stands in the way of the model, and what a reader of its results must be told."""

import pandas as pd

from notestat.attrition import Exclusion
from notestat.commands.rates.settings import EVENT, RatesSettings
from notestat.commands.rates.sources import Inputs
from notestat.commands.rates.study import Study
from notestat.errors import InputError, plural
from notestat.rate_models.contrasts import Status
from notestat.runs.run import Run
from notestat.schema import RECORD_LENGTH

_MIN_DF = 5
_MAX_NAMED = 5


def check_model(run: Run, settings: RatesSettings, study: Study) -> None:
    description = study.description
    names = [covariate.source.name for covariate in study.covariates]
    varying = [settings.grouped_by] if description.group_varies else []
    varying += [names[place] for place in description.varying_covariates]
    if settings.unit == "patient" and varying:
        raise InputError(
            f"{varying[0]!r} varies within a patient. With --unit patient, each patient is one row, with one value. "
            "Use --unit note, or a column that is the same in all of a patient's notes."
        )

    redundancy = description.redundancy
    assert redundancy
    if redundancy.confounded is not None:
        with_others = ", alone or with those before it in --adjust," if redundancy.confounded else ""
        raise InputError(
            f"The covariate {names[redundancy.confounded]!r}{with_others} determines a group of "
            f"{settings.grouped_by!r}, or is determined by the groups. Their effects cannot be told apart. Take it out "
            "of --adjust, or merge its levels."
        )
    for place in redundancy.constant:
        run.warn(f"The covariate {names[place]!r} is constant in the notes that are used, so it adjusts for nothing.")
    for place in redundancy.redundant:
        run.warn(
            f"The covariate {names[place]!r} is redundant: it follows, wholly or in part, from those before it. What "
            "is said twice is adjusted for once."
        )


def warn_of_study(run: Run, settings: RatesSettings, inputs: Inputs, study: Study) -> None:
    _warn_of_notes_left_out(run, settings, study)
    _warn_of_authors(run, settings, inputs, study)
    columns = [source.column for source in [inputs.by, *inputs.covariates]]
    if settings.event and settings.period and EVENT not in columns:
        run.warn("No model uses --event. To compare before and after it, name event in --by or --adjust.")
    if (settings.period or settings.event_day) and (inputs.notes.layout or "").startswith("MIMIC"):
        run.warn(
            "MIMIC shifts each patient's dates by a different number of years, so calendar periods mean nothing in it. "
            "To compare before and after, give --event a column of each patient's own dates."
        )
    if settings.unit == "patient" and study.description.notes_a_patient_differ:
        advice = (
            "The crude ratios reflect that."
            if RECORD_LENGTH in columns
            else "Add --adjust record_length, or use --unit note."
        )
        run.warn(
            "The groups differ in their notes a patient (see Table 1), and more notes give more chances of a mention. "
            + advice
        )


def _warn_of_notes_left_out(run: Run, settings: RatesSettings, study: Study) -> None:
    blank = study.table_one.variable[study.table_one.statistic == "blank"].unique()
    explanations = {
        Exclusion.NO_DATE: "for having no date.",
        Exclusion.NO_EVENT_DATE: f"for a blank {settings.event!r}. To compare them too, give them a date.",
        Exclusion.NO_LEVEL: f"for a blank {settings.grouped_by!r}, or a mark such as NA. To compare them too, give "
        "them a level.",
        Exclusion.SMALL_GROUP: f"because too few patients have their level of {settings.grouped_by!r} for it to be "
        "named or estimated. To compare them too, merge levels.",
        Exclusion.BLANK_COVARIATE: f"of the crude and the adjusted fits for a blank in {', '.join(map(repr, blank))}. "
        "To keep them, fill it in, or give a category a level such as unknown.",
        Exclusion.NO_AUTHOR: f"for a blank {settings.author_col!r}. To keep them, fill it in.",
    }
    for reason, explanation in explanations.items():
        if n_notes := study.description.notes_left_out.get(reason):
            run.warn(f"{plural(n_notes, 'note is', 'notes are')} left out {explanation}")


def _warn_of_authors(run: Run, settings: RatesSettings, inputs: Inputs, study: Study) -> None:
    description = study.description
    column = repr(inputs.notes.names.get("author_id", "author_id"))
    if study.uses_authors:
        if description.n_unsigned:
            run.warn(
                f"{plural(description.n_unsigned, 'note has', 'notes have')} no author in {column}. They were kept, "
                "and each patient's such notes count as those of one further author. To leave them out, name that "
                "column with --author-col."
            )
        return
    if inputs.has_authors:
        fix = f"The column {column} names {'only one author' if description.n_authors else 'no author'}."
    elif not settings.authors:
        fix = "That was asked for, with --no-authors."
    elif "author_id" in inputs.notes.names:
        fix = f"To allow for them, pass --author-col {inputs.notes.names['author_id']}."
    else:
        fix = "If the notes have a column of authors, name it with --author-col."
    run.warn(
        "The errors are clustered by patient alone, with no author. Authors have habits of speech, so the intervals "
        f"may be too narrow. {fix}"
    )


def warn_of_ratios(run: Run, ratios: pd.DataFrame) -> None:
    """`ratios` have every cell."""
    if n_few := (ratios.df < _MIN_DF).sum():
        run.warn(
            f"{plural(n_few, 'ratio has', 'ratios have')} under {_MIN_DF} degrees of freedom, since a few patients or "
            f"authors have most of a group's notes: {_concepts(ratios[ratios.df < _MIN_DF])}. Their intervals and "
            "p-values are rough."
        )
    has_failed = ratios.status.isin([Status.NOT_CONVERGED, Status.NOT_ESTIMABLE])
    if has_failed.any():
        run.warn(
            f"The adjusted model gives no ratio for {_concepts(ratios[has_failed])}: the covariates separate the rows "
            "with a mention from the others, or one group from another. Adjust for fewer columns, or merge levels."
        )


def _concepts(ratios: pd.DataFrame) -> str:
    names = ratios.concept.unique()
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(map(repr, names[:_MAX_NAMED])) + more
