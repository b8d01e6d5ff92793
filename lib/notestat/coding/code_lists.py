"""From a list of descriptions to the labels of a model: which row describes which label, and each label's name."""

import pandas as pd

from notestat.diagnoses import procedures
from notestat.diagnoses.categories import label_of_listed
from notestat.diagnoses.codes import EITHER_ICD, system_named, systems_by_form

_PCS_LENGTH = len(procedures.PREFIX) + 7


def label_descriptions(rows: pd.DataFrame, stated: str | None, version: str | None, *, whole: bool) -> pd.DataFrame:
    """`rows` of `code`, `description` and `system` with their `label` and its ICD `version`.

    `is_own` marks those that describe the label itself, and not a code within its category. `stated` is the system
    that the header gives, and `version` that of the notes' codes, which serves if the list does not tell its own.
    """
    is_procedure = rows.system.map(procedures.names_procedures).astype(bool)
    codes = rows.code.mask(is_procedure, procedures.PREFIX + rows.code)
    of_list = stated or _only_version(codes) or version
    systems = rows.system.map({name: system_named(name) or of_list for name in rows.system.unique()})
    labelled = [label_of_listed(code, system, whole=whole) for code, system in zip(codes, systems, strict=True)]
    table = pd.DataFrame(labelled, rows.index, ["label", "version"]).assign(description=rows.description)
    written = codes.str.replace(".", "").str.upper()
    return table.assign(code=written, is_own=whole | (written.str.len() <= table.label.str.len()))


def names_of(table: pd.DataFrame) -> pd.Series:
    """Each label's name: its own first description.

    A category that the list lacks is named by one of its codes, if possible the one for an unspecified case.
    """
    examples = table[~table.is_own]
    examples = examples.assign(length=examples.code.str.len(), is_specific=~examples.code.str.endswith("9"))
    examples = examples.sort_values(["is_specific", "length"], kind="stable")
    examples = examples.assign(description="e.g. " + examples.description)
    return pd.concat([table[table.is_own], examples]).drop_duplicates("label").set_index("label").description


def of_same_systems(table: pd.DataFrame, training_labels: pd.DataFrame) -> pd.DataFrame:
    """The rows whose code system is in use in training. MIMIC-IV's lists have both ICD-9 and ICD-10."""
    in_training = set(_systems(training_labels.drop_duplicates("label")))
    if "" in in_training and not in_training & EITHER_ICD:  # nothing tells which ICD it is
        in_training |= EITHER_ICD
    return table[_systems(table).isin(in_training)]


def _systems(labels: pd.DataFrame) -> pd.Series:
    is_procedure = labels.label.str.startswith(procedures.PREFIX)
    of_procedures = (labels.label.str.len() == _PCS_LENGTH).map({True: "ICD-10-PCS", False: "other procedures"})
    return labels.version.fillna("").mask(is_procedure, of_procedures)


def _only_version(codes: pd.Series) -> str | None:
    """The ICD version of all the codes whose form tells, if they agree."""
    forms = {
        systems_by_form(start) & EITHER_ICD for start in codes.str.upper().str[:3].unique() if start[0] not in "EV"
    }
    versions = {min(systems) for systems in forms if len(systems) == 1}
    return versions.pop() if len(versions) == 1 else None
