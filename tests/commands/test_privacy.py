import pandas as pd
import pytest

import notestat

pytestmark = pytest.mark.usefixtures("spark")


def all_that_is_shared(out, capfd, result):
    files = [path for path in out.iterdir() if path.name != "private"]
    texts = [pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else path.read_text() for path in files]
    return " ".join([*texts, *capfd.readouterr(), result.summary()]).lower()


@pytest.mark.parametrize("command", ["pmi", "tokenize"])
def test_no_id_and_no_rare_name_leaves_private(notes, cohort, tmp_path, capfd, command):
    few = notes.patient_id.isin(cohort.patient_id[:10])
    notes.loc[few, "text"] += " Zorblat diabetes" * 20
    notes["text"] += " Dr. Quillon diabetes"
    (tmp_path / "names.txt").write_text("Quillon\n")
    options = {"cohort": cohort, "anchor": "diabetes"} if command == "pmi" else {"pairs": True}

    def shared(out, **more):
        return all_that_is_shared(out, capfd, getattr(notestat, command)(notes, out, **options, **more))

    bounded = shared(tmp_path / "bounded", exclude_words=tmp_path / "names.txt")
    assert not [secret for secret in ["zorblat", "quillon", *cohort.patient_id.str.lower()] if secret in bounded]
    unbounded = shared(tmp_path / "unbounded", min_patients=10)
    assert "zorblat" in unbounded
    assert "quillon" in unbounded


def test_an_anchor_that_few_wrote_shows_no_count(notes, cohort):
    notes.loc[notes.patient_id.isin(cohort.patient_id[:3]), "text"] += " porphyria"
    result = notestat.pmi(notes, anchor="porphyria")
    assert result.record["anchor"]["groups"] == {"all": {"n_patients": None, "prob": None, "prob_se": None}}
    assert result.anchor.empty
    assert "porphyria" not in set(result.vocabulary.word)
    assert "hidden, since under 11 of them wrote it" in result.summary()
