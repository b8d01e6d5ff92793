import pytest

from notestat import InputError
from notestat.inputs.tables.sentence_pairs import read_sentence_pairs

EXPECTED = [["SECRET has a cough, and no fever", "A dry cough, 3", 2.5], ["Take 5 mg", "Take one", 4.0]]
A, B = EXPECTED[0][:2]


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(text, **options):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "pairs.txt").write_text(text, newline="")
        usual = {"has_scores": True, "sentence_cols": [], "score_col": None, "decimal": None, "encoding": "utf-8"}
        return read_sentence_pairs("pairs.txt", "pairs", **usual | options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        f'"{A}","{B}",2.5\nTake 5 mg,Take one,4\n',
        f'"{A}","{B}",2.5,\nTake 5 mg,Take one,4,\n',
        f"{A}\t{B}\t2.5\r\n\r\nTake 5 mg\tTake one\t4\r\n",
        f"\ufeffRatings\n{A};{B};2,5\nTake 5 mg;Take one;4\n",
        f"id\tScore\tSentence 1\tSentence 2\n7\t2.5\t{A}\t{B}\n8\t4\tTake 5 mg\tTake one\n",
        f"first\tsecond\tmean\n{A}\t{B}\t2.5\nTake 5 mg\tTake one\t4\n",
    ],
)
def test_files_as_people_save_them(read, text):
    named = {"sentence_cols": ["first", "second"], "score_col": "mean"} if text.startswith("first") else {}
    assert read(text, **named).pairs.to_numpy().tolist() == EXPECTED


def test_pairs_to_be_scored_need_no_scores(read):
    assert read(f"{A}\t{B}\nTake 5 mg\tTake one\n", has_scores=False).pairs.to_numpy().tolist() == [
        row[:2] for row in EXPECTED
    ]


def test_a_tab_in_a_sentence_is_no_delimiter(read):
    assert read('"A dry\tcough",A cough,2\n').pairs.to_numpy().tolist() == [["A dry\tcough", "A cough", 2]]


def test_blank_cells_are_counted(read):
    found = read(f"{A}\t{B}\t\n{A}\t \t3\n{A}\t{B}\t1\n{A}\t{B}\tNA\n")
    assert (list(found.pairs.index), found.n_incomplete) == ([3], 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{A}\t{B}\tSECRET\n{A}\t{B}\t1\n", "score of pair 1 .* not a number"),
        (f"{A}\t{B}\t1\n{A}\t{B}\tinf\n", "score of pair 2 .* not a number"),
        (f"{A}\t{B}\t1\n{A}\t2\n", "Line 2 .* has 2 fields"),
        (f"{A}\t{B}\n", "no column 'score'"),
        (f"{A}\t{B}\t1,250\n", "--decimal"),
    ],
)
def test_bad_input(read, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read(text)
    assert "SECRET" not in str(caught.value)
