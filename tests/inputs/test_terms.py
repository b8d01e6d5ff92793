import pandas as pd
import pytest
from openpyxl import Workbook

from notestat.errors import InputError
from notestat.pipeline.terms import terms_of
from notestat.runs.command import validate
from notestat.runs.term_options import TermOptions
from notestat.text.terms.term_list import Term


def read(**options):
    listed = terms_of(validate(TermOptions, {"notes": "unread", **options}))
    return [Term(**row) for row in listed.terms.table.to_pylist()], " ".join(listed.warnings)


def saved(tmp_path, text, name="terms.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def alone(*texts):
    return [Term(text, text) for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        'concept,term,match_case,exclude\nna,NA,yes,\npain,"pain, chronic",,no\npain,pain free,0,TRUE\nhiv,\'+ve,,\n',
        "\ufeffMy list\r\nTerm;Concept;Case sensitive;Excluded\r\nNA;na;x;\r\n\r\n pain,  chronic ;pain;;\r\n"
        "pain free;Pain;;y\r\n+ve;hiv;;\r\n",
    ],
)
def test_a_table_gives_concepts_cases_and_exclusions(tmp_path, text):
    expected = [("na", "NA", True), ("pain", "pain, chronic"), ("pain", "pain free", False, True), ("hiv", "+ve")]
    assert read(terms=saved(tmp_path, text))[0] == [Term(*row) for row in expected]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.txt", "pain, chronic\nNA\n\nnull\n007\n"),
        ("terms.csv", '"pain, chronic"\r\nNA\r\nnull\r\n007'),
        ("terms.csv", "Term\npain, chronic\nNA\nnull\n007\n"),
    ],
)
def test_in_a_plain_list_each_line_is_text_and_its_own_concept(tmp_path, name, text):
    assert read(terms=saved(tmp_path, text, name)) == (alone("pain, chronic", "NA", "null", "007"), "")


@pytest.mark.parametrize("header", [[], [["term"]]])
def test_a_sheet_of_one_column_is_a_plain_list(tmp_path, header):
    book = Workbook()
    for row in [*header, ["pain, chronic"], ["NA"]]:
        book.active.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert read(terms=tmp_path / "terms.xlsx") == (alone("pain, chronic", "NA"), "")


def test_other_columns_and_blank_rows_are_named(tmp_path):
    terms, warnings = read(terms=saved(tmp_path, "concept,term,n_patients\ndm,diabetes,40\ndm,,3\n"))
    assert terms == [Term("dm", "diabetes")]
    assert "not used: n_patients" in warnings
    assert "1 row of" in warnings


def test_python_gives_a_list_a_dict_or_a_data_frame():
    assert read(terms=["rude", "a, b"])[0] == alone("rude", "a, b")
    expected = [Term("x", "rude"), Term("x", "angry"), Term("y", "rude")]
    assert read(terms={"x": ["rude", "angry"], "y": "rude"})[0] == expected
    frame = pd.DataFrame({"concept": ["x", "x", "y"], "term": ["rude", "angry", "rude"], "exclude": False})
    assert read(terms=frame)[0] == expected


def test_typed_terms_follow_those_of_the_list():
    terms, _ = read(terms=["a"], term=["b, c", "d"], abbreviation="MS", exclude_term="d e")
    assert terms == [*alone("a", "b, c", "d"), Term("MS", "MS", match_case=True), Term("", "d e", exclude=True)]


def test_terms_that_read_alike_count_once_in_a_concept():
    terms, warnings = read(terms={"x": ["drug seeking", "Drug-seeking", "drug seeking*"], "y": "drug-seeking"})
    assert [term.term for term in terms] == ["drug seeking", "drug seeking*", "drug-seeking"]
    assert "'Drug-seeking'" in warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no terms"),
        ("concept,term\n", "holds no terms"),
        ("agitation,rude\nagitation,angry\n", "has no column 'term'"),
        ("patient_id,text\n1,Mr Doe is rude\n", "has no column 'term'"),
        ("concept,term\na,rude\n,angry\n", "is blank in row 2"),
        ("concept,term,exclude\na,difficult,Doe airway\n", "neither yes nor no in row 1"),
        ("concept,term,exclude\na,difficult,\nb,difficult airway,yes\n", "'b' has only excluded phrases"),
        ("term,exclude\ndifficult airway,yes\n", "Every term is marked as excluded"),
        pytest.param("Mr Doe is rude. " * 10_000, "could be a note", id="a long note"),
    ],
)
def test_a_bad_list_is_refused_and_not_quoted(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as error:
        read(terms=saved(tmp_path, text))
    assert "Doe" not in str(error.value)


def test_a_list_in_another_encoding_is_refused(tmp_path):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(terms=saved(tmp_path, "concept,term\nss,Sjögren\n", encoding="cp1252"))


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "No terms were given"), ({"term": " "}, "--term is blank"), ({"terms": {"a": [1]}}, "not text")],
)
def test_missing_terms_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(**options)
