"""What there is to learn: the records with their codes and their split, and what the codes mean."""

from dataclasses import dataclass

import pandas as pd

from notestat.coding.descriptions import Descriptions
from notestat.coding.labels import LabelledRecords, label_records
from notestat.coding.model import LabelRules
from notestat.commands.code import describing
from notestat.commands.code.labelling import Labelling, find_labels
from notestat.commands.code.records import load_records
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.commands.code.splitting import choose_split
from notestat.commands.code.unused import warn_of_unused_in_training
from notestat.diagnoses.categories import versions_of
from notestat.pipeline.notes import Notes
from notestat.pipeline.tokens import token_rules
from notestat.report.supervised.records import SplitSource
from notestat.runs.run import Run
from notestat.text.tokenizer import TokenRules


@dataclass(frozen=True)
class Task:
    notes: Notes
    token_rules: TokenRules
    labelling: Labelling
    label_rules: LabelRules
    labelled: LabelledRecords
    split_source: SplitSource
    descriptions: Descriptions | None


def find_task(run: Run, settings: CodeSettings, sources: Sources) -> Task:
    rules = token_rules(settings)
    label_rules = LabelRules(
        whole_codes=settings.whole_codes, icd_version=settings.icd_version, is_closed=bool(settings.top_codes)
    )
    listed = describing.read_lists(run, settings, label_rules)
    notes = load_records(run, settings, sources)
    run.warn(*notes.counts.warnings(copies_harm="can put one text in both training and test"))
    warn_of_unused_in_training(run, settings, sources)

    labelling = find_labels(run, sources, notes, label_rules)
    split = choose_split(run, settings, sources, labelling)
    labelled = label_records(
        labelling.n_notes,
        labelling.labels,
        split.of_records,
        top_codes=settings.top_codes,
        min_cell_size=settings.min_cell_size,
    )
    learnt = _learnt_labels(labelled)
    label_rules = label_rules.model_copy(update={"versions": versions_of(learnt)})
    descriptions = None if listed is None else describing.describe(run, listed, learnt, label_rules, rules)
    return Task(notes, rules, labelling, label_rules, labelled, split.source, descriptions)


def _learnt_labels(labelled: LabelledRecords) -> pd.DataFrame:
    """Each learnt `label` with its ICD `version`, in the order of the codes."""
    in_training = labelled.labels[labelled.labels.split == "train"]
    return in_training.groupby("label").version.first().reindex(labelled.codes.index).reset_index()
