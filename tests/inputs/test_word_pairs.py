import pandas as pd
import pytest

from notestat import InputError
from notestat.inputs.tables.word_pairs import read_word_pairs
from notestat.store.location import Location

PAIRS = [["heart attack", "infarct", 3.5], ["null", "score", 1.25], ["gait, antalgic", "limp", 4.0]]
TABS = "heart attack\tinfarct\t3.5\nnull\tscore\t1.25\ngait, antalgic\tlimp\t4\n"
COMMAS = 'heart attack,infarct,3.5\nnull,score,1.25\n"gait, antalgic",limp,4\n'


@pytest.fixture
def read(tmp_path):
    def read(text=None, path=tmp_path / "pairs.csv", **options):
        if text is not None:
            path.write_bytes(text.encode())
        usual = {"term_cols": [], "score_col": None, "decimal": None, "encoding": "utf-8"}
        return read_word_pairs(Location.parse(path), **usual | options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        TABS,
        COMMAS,
        TABS.replace("\n", "\r"),
        "\ufeff" + COMMAS.replace("\n", "\r\n"),
        "Word 1\tWord 2\tHuman (mean)\n" + TABS,
        "drug;other;judgement\n" + TABS.replace("\t", ";").replace(".", ","),
        "Ratings, 2024, second round\n\nterm1,term2,score\n" + COMMAS + ",,\n",
        "# Rated by nine\n" + TABS.replace("\n", "\t\t\n\n"),
        "Ratings;;\n;;\n" + TABS.replace("\t", " ; "),
        "a,b,score\n" + COMMAS.replace("\nnull", "\na,b,score\nnull"),
        '"","a","b","value"\n1,heart attack,infarct,3.5\n2,null,score,1.25\n3,"gait, antalgic",limp,4\n',
        'Mean,Stdev,Term1,Term2,CUI1\n3.5,1,heart attack,infarct,C1\n1.25,1,null,score,C2\n4,,"gait, antalgic",limp,C3',
        '"heart attack" infarct 3.5\nnull  score 1.25 \n"gait, antalgic" limp 4\n',
    ],
)
def test_however_it_was_saved_it_gives_the_same_pairs(read, text):
    found = read(text)
    assert (found.pairs.to_numpy().tolist(), found.n_incomplete) == (PAIRS, 0)


def test_a_workbook(read, tmp_path):
    pd.DataFrame(PAIRS, columns=["first", "second", "rating"]).to_excel(tmp_path / "pairs.xlsx", startrow=2, startcol=1)
    assert read(path=tmp_path / "pairs.xlsx").pairs.to_numpy().tolist() == PAIRS


def test_every_line_is_counted(read):
    found = read("A title\nfirst\tsecond\tNA\n\n" + TABS + "\tlimp\t2\nlimp\tgait\t\n")
    assert (len(found.pairs), found.n_incomplete) == (3, 3)
    assert found.skipped_lines == {"above_header": 1, "blank": 1, "repeated_header": 0}


def test_columns_can_be_named_or_numbered(read):
    text = "a,b,c,1,2\nd,e,f,3,4\n"
    assert read(text, term_cols=["3", "1"], score_col="5").pairs.to_numpy().tolist() == [["c", "a", 2], ["f", "d", 4]]
    found = read("p,q,r,s,t\n" + text, term_cols=["Q", "r"], score_col="s")
    assert (found.pairs.to_numpy().tolist(), found.columns) == ([["b", "c", 1], ["e", "f", 3]], ["q", "r", "s"])
    assert list(read("a;b;1,250\n", decimal="comma").pairs.score) == [1.25]


def test_a_column_under_a_header_can_be_numbered(read):
    found = read("p,q,r,s,t\na,b,c,1,2\n", term_cols=["3", "1"], score_col="5")
    assert found.pairs.to_numpy().tolist() == [["c", "a", 2]]


@pytest.mark.parametrize("score", ["#DIV/0!", "3.5 approx", "high"])
def test_a_first_pair_that_is_taken_for_a_header_is_warned_of_and_not_recorded(read, score):
    found = read(f"Ottoline,Marsh,{score}\n" + COMMAS)
    (warning,) = found.warnings
    assert warning.startswith("Line 1 of ")
    assert (len(found.pairs), found.columns) == (3, ["1", "2", "3"])


def test_a_header_that_is_known_by_a_name_needs_no_warning(read):
    assert read("drug,other,judgement\n" + COMMAS, score_col="judgement").warnings == []
    assert read("drug,other,rating\n" + COMMAS).warnings == []
    assert read(COMMAS).warnings == []


@pytest.mark.parametrize("first_row", ["Ottoline Marsh,HIV positive,x,old", "Ottoline Marsh,HIV positive,x,score"])
def test_no_message_quotes_a_first_row_that_could_be_data(read, first_row):
    with pytest.raises(InputError, match="Its columns are 1, 2, ") as error:
        read(f"{first_row}\nAda Quill,asthma,y,41\n")
    assert "Ottoline" not in str(error.value)
    assert "HIV" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no pairs"),
        ("a,b\nc,d\n", "holds no pairs"),
        ("a\tb\tscore\n", "a header and no pairs"),
        (COMMAS + "a,b,c,2\n", "Line 4 of .* has 4 fields, and the others have 3"),
        ("a,b,score\n" + COMMAS + "c,2\n", "Line 5 of .* has 2 fields, and the header has 3"),
        (COMMAS + '"a,b,2\nc,d,3\n', "Line 4 of .* unclosed"),
        (COMMAS + "a,b,high\n", "score on line 4 of .* not a number"),
        ("a,b,3,5\nc,d,1,25\n", "which column .* is the score. Its columns are 1, 2, 3, 4"),
        ("a,b,similarity,relatedness\nc,d,1,2\n", "--score-col"),
        ("a,b,noun,3\n", "--term-cols"),
        ("a;b;1,250\n", "--decimal"),
        ("a;b;1,5\nc;d;1.5\n", "or have two"),
    ],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "n_pairs", "first"),
    [
        ("UMNSRS_similarity.csv", 566, ["Glaucoma", "Fibrillation", 279]),
        ("UMNSRS_relatedness.csv", 587, ["Carbatrol", "Dilantin", 797.5]),
        ("UMNSRS_similarity_mod449_word2vec.csv", 449, ["tylenol", "motrin", 1067]),
        ("MayoSRS.txt", 101, ["difficulty walking", "antalgic gait", 6.69]),
        ("WordSim-353.txt", 353, ["love", "sex", 6.77]),
        ("EN-RG-65.txt", 65, ["gem", "jewel", 3.94]),
    ],
)
def test_the_published_sets_as_they_are(read, shared, name, n_pairs, first):
    pairs = read(path=shared / "data/word-pairs" / name).pairs
    assert (len(pairs), list(pairs.iloc[0])) == (n_pairs, first)
