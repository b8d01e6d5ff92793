import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import notestat

pytestmark = pytest.mark.usefixtures("spark")


def test_the_test_patients_get_the_same_probabilities_and_metrics(predicted, notes, split_cohort):
    cohort = split_cohort.query("split == 'test'").assign(label=lambda c: 2 - c.label)
    result = notestat.score(notes, model=predicted.folder, cohort=cohort, case_label=1)
    columns = ["patient_id", "label", "anchor_case", "all_control", "probability"]
    expected = predicted.scores.query("split == 'test'").reset_index()
    pd.testing.assert_frame_equal(result.scores[columns], expected[columns], check_exact=True)
    np.testing.assert_array_equal(result.metrics.value, predicted.metrics.query("split == 'test'").value)
    assert repr(notestat.load(result.folder)) == repr(result)
    assert "external validation" in result._repr_html_()


def test_a_prevalence_moves_the_intercept_and_foreign_text_gets_a_warning(predicted, notes):
    foreign = notes.assign(text=notes.text + " paciente acude urgencias dolor" * 100)
    result = notestat.score(foreign, model=Path(predicted.folder, "model"), method="anchor", prevalence=0.02)
    training, test = (predicted.scores.split == split for split in ("train", "test"))
    shift = logit(result.scores.probability[test]) - logit(predicted.predictions.anchor[test])
    np.testing.assert_allclose(shift, logit(0.02) - logit(predicted.scores.label[training].mean()))
    assert result.metrics is None
    assert "are outside the model's vocabulary" in result.summary()


def test_what_cannot_score_is_refused(predicted, notes, tmp_path):
    with pytest.raises(notestat.InputError, match="uses the covariates sex, bmi, and none were given"):
        notestat.score(notes, model=predicted.folder)
    with pytest.raises(notestat.InputError, match="holds no saved model"):
        notestat.score(notes, model=tmp_path)
    description = shutil.copytree(Path(predicted.folder, "model"), tmp_path / "model") / "model.json"
    description.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(notestat.InputError, match=r"is in format 99\..* Upgrade notestat"):
        notestat.score(notes, model=tmp_path)
    description.write_text("{")
    with pytest.raises(notestat.InputError, match="damaged"):
        notestat.score(notes, model=tmp_path)
