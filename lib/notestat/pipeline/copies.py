"""Which sentences count: --copies and --templates. They apply to the notes that all other choices have left."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from pyspark.sql import DataFrame

from notestat.note_selection import NoteSelection
from notestat.pipeline.notes import Notes
from notestat.pipeline.sections import cue_rules, sections_that_count
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.stages.copies import find_templates
from notestat.spark.transfer import driver
from notestat.text.reading import TextChoice
from notestat.text.tokenizer import TokenRules

_HASH_TYPE = np.dtype(">i8")
_MAX_TEMPLATES = 5_000_000  # every task is sent 8 bytes for each


def with_templates(run: Run, sets: Sequence[Notes], rules: TokenRules) -> list[Notes]:
    """The `sets` of notes, with the templates of all of them together in each one's selection.

    A selection that has its templates already, such as a model's, keeps them.
    """
    selection = sets[0].selection
    min_patients = selection.templates
    if min_patients is None or selection.template_hashes is not None:
        return list(sets)
    texts = reduce(DataFrame.union, (notes.frame.select("patient_id", "text") for notes in sets))
    inputs = [[notes.fingerprint for notes in sets], rules, min_patients]
    stage = spark_stage(
        run, "templates", "Finding templates", inputs, lambda: find_templates(texts, rules, min_patients)
    )
    hashes = driver.collect(stage, "templates", "Raise --templates.", _MAX_TEMPLATES)["hash"]
    if hashes.empty:
        run.warn(f"--templates left out nothing, because no long sentence is shared by {min_patients:,} patients.")
    found = {"template_hashes": np.sort(hashes).astype(_HASH_TYPE).tobytes().hex()}
    return [replace(notes, selection=notes.selection.model_copy(update=found)) for notes in sets]


def with_shareable_templates(run: Run, training: Notes, rules: TokenRules) -> Notes:
    """The `training` notes with their templates, for a model to keep. A model is shared, so they must be shareable."""
    selection = training.selection
    min_cell_size = run.settings.min_cell_size
    if selection.templates and not min_cell_size.allows(selection.templates):
        run.warn(
            f"--templates {selection.templates} was raised to {min_cell_size.min_patients}, which is --min-patients. "
            "The model keeps a hash of each template, and is made to be shared. To leave out rarer ones, lower both."
        )
        training = replace(training, selection=selection.model_copy(update={"templates": min_cell_size.min_patients}))
    return with_templates(run, [training], rules)[0]


def text_choice(selection: NoteSelection) -> TextChoice:
    """The choice that `selection` stands for, once its templates are found."""
    templates = None
    if selection.template_hashes is not None:
        templates = np.frombuffer(bytes.fromhex(selection.template_hashes), _HASH_TYPE).astype(np.int64)
    return TextChoice(
        once=selection.copies == "once",
        templates=templates,
        sections=sections_that_count(selection),
        cues=cue_rules(selection),
    )
