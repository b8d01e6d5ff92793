"""From --descriptions to the codes' names, and to the descriptions that serve as evidence."""

import pandas as pd

from notestat.coding.code_lists import label_descriptions, names_of, of_same_systems
from notestat.coding.descriptions import Descriptions
from notestat.coding.model import LabelRules
from notestat.commands.code.labelling import ICD_VERSIONS
from notestat.commands.code.settings import CodeSettings
from notestat.diagnoses.categories import as_in_model
from notestat.errors import InputError
from notestat.inputs.tables.descriptions import read_descriptions
from notestat.runs.run import Run
from notestat.text.tokenizer import TokenRules

_LOW_SHARE_DESCRIBED = 0.8


def read_lists(run: Run, settings: CodeSettings, rules: LabelRules) -> pd.DataFrame | None:
    """The rows of the lists of descriptions, as `label_descriptions` gives them. None if no list was given."""
    tables = []
    for option in settings.changed("descriptions", "procedure_descriptions"):
        with run.progress.step("Reading the descriptions"):
            listed = read_descriptions(getattr(settings, option), option.replace("_", " "), settings.encoding)
            run.warn(*listed.warnings)
            rows = listed.rows if option == "descriptions" else listed.rows.assign(system="procedures")
            version = ICD_VERSIONS[rules.icd_version]
            tables.append(label_descriptions(rows, listed.stated_system, version, whole=rules.whole_codes))
    return pd.concat(tables, ignore_index=True) if tables else None


def describe(
    run: Run, table: pd.DataFrame, learnt: pd.DataFrame, label_rules: LabelRules, token_rules: TokenRules
) -> Descriptions:
    """The descriptions of the `learnt` labels, which have their `version`, and of the other codes of their systems."""
    codes = list(learnt.label)
    table = table.assign(label=as_in_model(table, codes, label_rules.versions))
    names = names_of_learnt(run, table, codes)
    if not label_rules.is_closed:
        others = of_same_systems(table[~table.label.isin(codes)], learnt)
        names = pd.concat([names, names_of(others).sort_index()])
    return Descriptions.of(table, names, len(codes), token_rules)


def names_of_learnt(run: Run, table: pd.DataFrame, codes: list[str]) -> pd.Series:
    """The name of each of `codes`, or "". A list that names few of them is warned of, or refused."""
    names = names_of(table).reindex(codes)
    n_described = int(names.notna().sum())
    advice = (
        "Check that the list is of the same code system and has kept its leading zeros. Procedures are described by "
        "--procedure-descriptions."
    )
    if not n_described:
        raise InputError(
            f"None of the model's {len(codes):,} codes is among the descriptions. They would name nothing. {advice}"
        )
    if n_described < _LOW_SHARE_DESCRIBED * len(codes):
        run.warn(f"Only {n_described:,} of the model's {len(codes):,} codes are among the descriptions. {advice}")
    return names.fillna("")
