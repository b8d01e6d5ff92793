import shutil
from collections import Counter

import pandas as pd
import pytest

import notestat
from tests import kernel, literal

pytestmark = pytest.mark.usefixtures("spark")


def as_counter(pairs):
    assert not pairs.duplicated(["patient_id", "word", "context"]).any()
    return Counter(pairs.set_index(["patient_id", "word", "context"]).n_pairs.to_dict())


def test_rs_stems(shared):
    notes = pd.read_csv(shared / "data/mtsamples/mtsamples_dedup.csv.gz")
    options = {"patient_col": "note_id", "tokenizer": "paper", "vocab_size": 0, "min_patients": 1}
    found = notestat.tokenize(notes[notes.text.map(str.isascii)], **options).vocabulary
    expected = pd.read_csv(shared / "reference/mtsamples-stems.csv", keep_default_na=False)
    assert found.set_index("word").n_tokens.to_dict() == expected.set_index("stem").n.to_dict()


def test_tokens_pairs_and_vocabulary_are_the_literal_ones(notes, tmp_path):
    result = notestat.tokenize(notes, tmp_path, vocab_size=100, window=3, pairs=True, min_patients=1)
    corpus = kernel.corpus_of(notes, vocab_size=100)
    in_order = [note for own in corpus.values() for note in own]
    pairs = Counter((list(corpus)[k], a, b) for k, a, b in literal.ordered_pairs(corpus.values(), 3))
    users = Counter(word for own in corpus.values() for word in {word for note in own for word in note})

    tokens = pd.read_parquet(tmp_path / "private/tokens.parquet")
    assert list(tokens) == ["patient_id", "note_id", "tokens"]
    assert tokens.set_index("note_id").tokens.map(list).to_dict() == dict(zip(notes.note_id, in_order, strict=True))
    assert result.vocabulary.set_index("word").n_patients.to_dict() == users
    assert as_counter(pd.read_parquet(tmp_path / "private/pairs.parquet")) == pairs
    assert as_counter(notestat.count_pairs(notestat.load(tmp_path), window=3).toPandas()) == pairs


@pytest.mark.parametrize("source", ["csv", "parquet"])
def test_ties_numbered_notes_and_notes_with_no_token(tmp_path, source):
    file = tmp_path / f"notes.{source}"
    getattr(pd.DataFrame({"patient_id": "p", "text": ["x é z x y", "", "é z"]}), f"to_{source}")(file, index=False)
    tokens = notestat.tokenize(file, vocab_size=2).tokens.orderBy("note_id").collect()
    assert [tuple(row) for row in tokens] == [("p", "1", ["x", "z", "x"]), ("p", "2", []), ("p", "3", ["z"])]


def test_no_window_crosses_a_sentence_on_request(tmp_path):
    (tmp_path / "stop.txt").write_text("Q\n")
    notes = pd.DataFrame({"patient_id": ["p", "q", "q"], "text": ["x q the. Z w.", "x the", "..."]})
    options = {"within_sentences": True, "stop_words": tmp_path / "stop.txt", "min_patients": 1}
    tokens = notestat.tokenize(notes, **options).tokens.collect()
    assert sorted((row.note_id, row.tokens) for row in tokens) == [
        ("1", ["x", "the"]),
        ("1", ["z", "w"]),
        ("2", ["x", "the"]),
        ("3", []),
    ]
    pairs = notestat.pmi(notes, **options).pmi
    assert dict(zip(pairs.word + pairs.context, pairs.n_pairs, strict=True)) == {"xthe": 2, "thex": 2, "zw": 1, "wz": 1}


def test_count_pairs_takes_a_users_own_tokens(spark):
    rows = [(7.0, ["x", "x", "y"]), (7.0, ["y"]), (8.0, [])]
    expected = {("7", "x", "x"): 2, ("7", "x", "y"): 1, ("7", "y", "x"): 1}
    for make in (pd.DataFrame, lambda data, columns: spark.createDataFrame([*data, (9.0, None)], columns)):
        assert (
            as_counter(notestat.count_pairs(make(rows, columns=["patient_id", "tokens"]), window=1).toPandas())
            == expected
        )
    with pytest.raises(notestat.InputError, match="does not hold lists of words"):
        notestat.count_pairs(pd.DataFrame({"patient_id": [1], "tokens": ["x y"]}))


def test_a_folder_that_was_shared_without_private_loads(synthetic, tmp_path):
    vocabulary = notestat.tokenize(synthetic, tmp_path, pairs=True).vocabulary
    shutil.rmtree(tmp_path / "private")
    shared = notestat.load(tmp_path)
    assert (shared.tokens, shared.pairs) == (None, None)
    pd.testing.assert_frame_equal(shared.vocabulary, vocabulary)
    with pytest.raises(notestat.InputError, match="shared without private/"):
        notestat.count_pairs(shared)
