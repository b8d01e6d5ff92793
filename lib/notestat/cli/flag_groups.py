"""The headings under which --help and the manual list a command's flags. The few that matter most come first."""

from notestat.runs.settings import Options

MAIN = "Main options"
MORE = "More options"

# What a first run is likely to need, besides the input, --out and whatever is required.
MAIN_OPTIONS = {
    "code": "diagnoses codes_col descriptions method vectors model explain",
    "cohort": "notes exclude_codes min_dates",
    "embed": "method dim phrases",
    "inspect": "patient_col text_col",
    "match": "test method vectors model",
    "mentions": "terms term cohort by review reviewed",
    "pmi": "cohort anchor by reference adjust copies",
    "predict": "covariates cross_validate explain",
    "rates": "terms term cohort by reference adjust author_col unit period",
    "reembed": "method fit_size neighbors",
    "score": "cohort explain prevalence",
    "similarity": "pretrained",
    "tokenize": "pairs",
}
# Options that mean the same in every command that has them.
SHARED_OPTIONS = {
    "Columns": "patient_col patient_pattern text_col note_col date_col type_col encounter_col label_col case_label "
    "index_date_col",
    "Which notes count": "note_type since until drop_duplicates index_dates gap_days lookback_days",
    "Which text counts": "copies templates sections skip_sections assertions cues",
    "Words": "tokenizer stem language stop_words exclude_words vocab_size window within_sentences",
    "Small cells": "min_patients",
    "Reading the files": "encoding quoting backslashes date_order decimal cut_length",
    "Running": "overwrite seed master work_dir quiet debug",
}


def grouped_options(command: str, settings: type[Options]) -> dict[str, list[str]]:
    """By heading, in order, the names of all the command's options. One that no list here has is the command's own."""
    offered = settings.offered()
    shared = {heading: names.split() for heading, names in SHARED_OPTIONS.items()}
    own = [name for name in offered if not any(name in names for names in shared.values())]
    required = [name for name in offered if settings.model_fields[name].is_required()]
    chosen = MAIN_OPTIONS[command].split() if command in MAIN_OPTIONS else own
    wanted = {MAIN: [*settings.positional(), *required, "out", *chosen], MORE: own, **shared}

    groups = {}
    unplaced = set(offered)
    for heading, names in wanted.items():
        groups[heading] = [name for name in dict.fromkeys(names) if name in unplaced]
        unplaced -= set(names)
    return {heading: names for heading, names in groups.items() if names}
