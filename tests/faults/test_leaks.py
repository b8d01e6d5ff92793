"""Nothing of one patient, or of a few, is in a shareable file or in what is printed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import notestat
from notestat.inputs.tables.word_lists import read_word_list

pytestmark = pytest.mark.usefixtures("spark")


def all_that_is_shared(result, capfd):
    texts = [*capfd.readouterr(), result.summary()]
    for path in Path(result.folder).rglob("*"):
        if path.is_dir() or "private" in path.relative_to(result.folder).parts:
            continue
        if path.suffix == ".parquet":
            texts.append(pd.read_parquet(path).to_csv())
        elif path.suffix == ".npz":
            texts += [np.array2string(array, threshold=10**6) for array in np.load(path).values()]
        elif path.suffix != ".png":  # each is the picture of an SVG
            texts.append(path.read_text())
    return " ".join(texts).lower()


def with_secrets(notes, cohort, random):
    """The tables with a word, a note type, a code, a level and a number of one patient, and a list of those."""
    patient = random.choice(cohort.patient_id[cohort.split == "train"])
    word, note_type, code, level = ("zq" + "".join(random.choice(list("bcdfghjk"), 6)) for _ in range(4))
    number = int(random.integers(10**7, 10**8))
    is_theirs = notes.patient_id == patient
    is_case = notes.patient_id.isin(cohort.patient_id[cohort.label == 1])
    notes = notes.assign(
        text=notes.text.mask(is_theirs, notes.text + f" diabetes {word} {word.title()}." * 200),
        note_type=notes.note_type.mask(is_theirs, f"Letter re {note_type}"),
        codes=is_case.map({True: "E11.9", False: "I10"}).mask(is_theirs, f"I10;{code}"),
    )
    is_theirs = cohort.patient_id == patient
    cohort = cohort.assign(
        site=cohort.sex.mask(is_theirs, level),
        load=np.where(is_theirs, number, np.nan),
    )
    return notes, cohort, [word, note_type, code, level, str(number), *cohort.patient_id.str.lower()]


def drawn_options(command, cohort, random):
    def one_of(*values):
        return values[random.integers(len(values))]

    words = {"tokenizer": one_of("clinical", "paper"), "stem": one_of(True, False), "vocab_size": one_of(0, 150)}
    comparing = words | {"cohort": cohort, "anchor": "diabetes", "within_sentences": one_of(True, False)}
    return {"drop_duplicates": one_of(True, False)} | {
        "inspect": {},
        "tokenize": words | {"pairs": True},
        "pmi": comparing,
        "predict": comparing | {"covariates": "site,load,age", "average": one_of("ratio", "pmi")},
        "embed": words | {"method": one_of("word2vec", "glove", "ppmi-svd"), "dim": 4, "epochs": 1, "min_count": 1},
        "code": words | {"codes_col": "codes", "whole_codes": one_of(True, False)},
    }[command]


@pytest.mark.parametrize(
    ("seed", "command"), list(enumerate(["inspect", "tokenize", "pmi", "predict", "embed", "code"]))
)
def test_nothing_of_one_patient_is_shared(notes, split_cohort, capfd, seed, command):
    random = np.random.default_rng(seed)
    notes, cohort, secrets = with_secrets(notes, split_cohort, random)
    result = getattr(notestat, command)(notes, **drawn_options(command, cohort, random))
    shared = all_that_is_shared(result, capfd)
    if command in ("predict", "code"):
        applied = {"predict": notestat.score, "code": notestat.code}[command]
        options = {"cohort": cohort} if command == "predict" else {}
        shared += all_that_is_shared(applied(notes, model=result, **options), capfd)
    assert "notes" in shared
    assert [secret for secret in secrets if secret in shared] == []


def test_the_search_finds_a_word_that_is_let_through(notes, split_cohort, capfd):
    notes, _, secrets = with_secrets(notes, split_cohort, np.random.default_rng(0))
    assert secrets[0] in all_that_is_shared(notestat.tokenize(notes, min_patients=1), capfd)


def test_a_rare_note_type_is_not_offered(notes):
    notes.loc[0, "note_type"] = "Letter re Ottoline"
    with pytest.raises(notestat.InputError, match=r"Its types are .*progress") as caught:
        notestat.pmi(notes, note_type="nosuch")
    assert "Ottoline" not in str(caught.value)


def test_the_anchors_count_in_a_small_group_is_not_a_subtraction_away(notes, cohort):
    cases, controls = (cohort.patient_id[cohort.label == label] for label in (1, 0))
    notes.loc[notes.patient_id.isin([*cases[:20], *controls[:3]]), "text"] += " porphyria"
    result = notestat.pmi(notes, cohort=cohort, anchor="porphyria")
    groups = result.record["anchor"]["groups"]
    assert result.vocabulary.set_index("word").n_patients["porphyria"] == 23
    assert groups["control"] == {"n_patients": None, "prob": None, "prob_se": None}
    assert groups["case"]["n_patients"] is None
    assert groups["case"]["prob"] > 0
    assert "in controls: hidden, since the notes of under 11 of them contain it" in result.summary()


def test_a_word_list_is_utf_8_whatever_the_notes_are(notes, tmp_path, capfd):
    notes.assign(text=notes.text + " Müller").to_csv(tmp_path / "notes.csv", index=False, encoding="cp1252")
    (tmp_path / "names.txt").write_text("Müller\nNobody\n", encoding="utf-8-sig")
    result = notestat.tokenize(tmp_path / "notes.csv", encoding="cp1252", exclude_words=tmp_path / "names.txt")
    assert "ller" not in " ".join(word for word in result.vocabulary.word if word.startswith("m"))
    assert "--exclude-words lists 2; 1 matched no word" in result.summary()
    assert "nobody" not in all_that_is_shared(result, capfd)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-16", "cp1252"])
def test_a_word_list_in_another_encoding_is_refused(tmp_path, encoding):
    (tmp_path / "names.txt").write_text("Smith\n" + "Müller\n" * (encoding == "cp1252"), encoding=encoding)
    with pytest.raises(notestat.InputError, match="is not UTF-8 text"):
        read_word_list(tmp_path / "names.txt", role="words to exclude")
