import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from notestat import InputError
from notestat.coding.code_lists import label_descriptions, names_of, of_same_systems
from notestat.coding.descriptions import Descriptions
from notestat.coding.matcher import Matcher
from notestat.coding.model import LabelRules
from notestat.diagnoses.categories import as_in_model, read_labels
from notestat.disclosure import MinCellSize
from notestat.inputs.tables.descriptions import read_descriptions
from notestat.schema import BREAK
from notestat.text.tokenizer import TokenRules

CHOLERA = "Cholera due to Vibrio cholerae 01, biovar cholerae"
FILES = {
    "icd10cm_codes.txt": f"A000    {CHOLERA}\r\nH8109   Ménière's disease\r\n",
    "icd10cm_order.txt": f"00002 A000    1 {'Ch':<60} {CHOLERA}\n00003 H8109   1 {'Short':<60} Ménière's disease\n",
    "d_icd_diagnoses.csv": f'icd_code,icd_version,long_title\nA000,10,"{CHOLERA}"\nH8109,10,Ménière\'s disease\n',
    "D_ICD.csv": f'ROW_ID,ICD9_CODE,SHORT_TITLE,LONG_TITLE\n1,A000,Ch,"{CHOLERA}"\n2,H8109,Me,Ménière\'s disease\n',
    "no_header.csv": f'a00.0,"{CHOLERA}"\nh81.09,Ménière\'s disease\n',
    "tabs.txt": f"A00.0\t{CHOLERA}\nH81.09\tMénière's disease\n",
}


def names(rows, whole=True, stated=None):
    table = pd.DataFrame(rows, columns=["code", "description", "system"][: len(rows[0])])
    return names_of(
        label_descriptions(
            table.reindex(columns=["code", "description", "system"], fill_value=""), stated, None, whole=whole
        )
    ).to_dict()


@pytest.mark.parametrize("name", FILES)
def test_each_published_form_gives_the_same_names(name, tmp_path):
    (tmp_path / name).write_text(FILES[name], "cp1252" if "codes" in name else "utf-8")
    listed = read_descriptions(str(tmp_path / name), "descriptions", "utf-8")
    assert names(listed.rows.to_numpy(), stated=listed.stated_system) == {"A000": CHOLERA, "H8109": "Ménière's disease"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"code": [389], "description": "Sepsis"}, "stored as numbers"),
        ({"code": ["A00"], "what": "x"}, "no column"),
        ({"mrn": ["7"], "code": "A00", "name": "Marsh"}, "a column of patients"),
    ],
)
def test_a_list_that_cannot_be_used_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        read_descriptions(pd.DataFrame(table), "descriptions", "utf-8")


def test_a_category_has_its_own_name_or_else_an_example():
    rows = [("E119", "Plain"), ("E11", "Diabetes"), ("E890", "Postprocedural"), ("I501", "Left"), ("I509", "Any")]
    assert names(rows, whole=False) == {"E11": "Diabetes", "E89": "e.g. Postprocedural", "I50": "e.g. Any"}
    assert names([("3893", "Catheter", "ICD9Proc"), ("3893", "Deafness", "9")]) == {
        "proc:3893": "Catheter",
        "3893": "Deafness",
    }


def test_only_codes_of_the_systems_in_training_are_candidates():
    rows = [("0389", "a", "9"), ("A419", "b", "10"), ("3893", "c", "procedures"), ("02HV33Z", "d", "procedures")]
    table = label_descriptions(pd.DataFrame(rows, columns=["code", "description", "system"]), None, None, whole=True)
    training = pd.DataFrame({"label": ["I10", "proc:0BH17EZ"], "version": ["ICD-10", None]})
    assert list(of_same_systems(table, training).label) == ["A419", "proc:02HV33Z"]


def test_a_procedure_is_never_a_diagnosis_with_its_digits():
    cells = [("3893", "9"), ("38.93 Venous catheter", "ICD9Proc"), ("E11.9, proc:9604", ""), ("99213;0001", "CPT4")]
    table = pd.DataFrame(cells, columns=["code", "system"]).assign(concept="", source_concept="")
    found = read_labels(table, None, None, whole=False).table.groupby("row").label.agg(set).tolist()
    assert found == [{"389"}, {"proc:3893"}, {"E11", "proc:9604"}, {"proc:99213", "proc:0001"}]


def test_other_data_is_labelled_as_the_model_was():
    labels = pd.DataFrame({"label": ["V58", "V10", "icd9:V45", "icd10:V45"], "version": ["ICD-9", "ICD-10"] * 2})
    found = as_in_model(labels, ["icd9:V58", "icd10:V58", "V10", "V45"], {"V10": "ICD-9", "V45": "ICD-9"})
    assert list(found) == ["icd9:V58", "icd10:V10", "V45", "icd10:V45"]
    assert not LabelRules.inferred(["428", "E849", "icd9:V58", "Surgery"]).whole_codes
    assert LabelRules.inferred(["428", "E119"]).whole_codes


@pytest.mark.parametrize("seed", range(3))
def test_matches_are_those_of_a_literal_search(seed):
    random = np.random.default_rng(seed)
    has_stem, weights = random.random((30, 25)) < 0.12, random.random(25) + 0.1
    code_of = np.arange(30) // 2
    sentences = [random.integers(25, size=3) for _ in range(4)]
    record = np.concatenate([np.append(sentence, BREAK) for sentence in sentences])
    candidates, matches = Matcher(sparse.csr_array(has_stem), code_of, weights, 15).match([record], 5, 4)

    def weight_in(description, stems):
        return sum(weights[stem] for stem in set(stems) if stem != BREAK and has_stem[description, stem])

    def fit(description):
        found = weight_in(description, record)
        return found - 2 * (weight_in(description, range(25)) - found) if found else -np.inf

    best = [max(np.flatnonzero(code_of == code), key=fit) for code in range(15)]
    assert candidates[0].tolist() == sorted(range(5, 15), key=lambda code: -fit(best[code]))[:4]
    for column, code in enumerate([*range(5), *candidates[0]]):
        by_sentence = [weight_in(best[code], sentence) for sentence in sentences]
        total = weight_in(best[code], range(25)) or 1
        expected = [max(by_sentence), max(by_sentence) / total, weight_in(best[code], record) / total]
        assert [values[0, column] for values in matches[:3]] == pytest.approx(expected)


def test_the_code_that_explains_most_of_a_sentence_is_the_best_for_its_words():
    hypertension, portal, fever = range(3)
    matcher = Matcher(sparse.csr_array(np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1]], bool)), np.arange(3), np.ones(3), 3)
    records = [np.array(stems) for stems in ([portal, hypertension, fever], [portal, BREAK, hypertension], [])]
    _, matches = matcher.match([record.astype(np.int32) for record in records], 3, 0)
    assert matches.is_best[[0, 2]].tolist() == [[0, 1, 1], [0, 0, 0]]
    assert matches.is_best[1, 0] == 1


def test_a_word_that_notes_never_have_weighs_little_and_a_few_patients_word_shows_nothing():
    table = pd.DataFrame({"label": ["A", "B", "C"], "description": ["Fever (any), unspecified", "Zorblat", "Quorvax"]})
    descriptions = Descriptions.of(table, table.set_index("label").description, 1, TokenRules())
    assert descriptions.stems == ["fever", "quorvax", "unspecifi", "zorblat"]
    has_code = np.arange(200) < 50
    has_stem = np.column_stack([has_code, np.zeros(200), np.zeros(200), np.arange(200) >= 170])
    patients = np.minimum(np.arange(200), 175)  # the 30 records with "zorblat" are of six patients
    truth = sparse.csr_array(has_code[:, None])
    fever, quorvax, unspecified, zorblat = descriptions.stem_weights(
        sparse.csr_array(has_stem > 0), truth, patients, MinCellSize()
    )
    assert unspecified < fever / 5
    assert zorblat == quorvax
