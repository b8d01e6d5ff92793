import pandas as pd
import pytest

from notestat import InputError
from notestat.coding import splits
from notestat.coding.labels import RECORD_KEYS
from notestat.inputs.tables.id_lists import read_id_list

RECORDS = pd.MultiIndex.from_arrays([[*"112233"], [f"10{number}" for number in range(6)]], names=RECORD_KEYS)


def listed(tmp_path, **texts):
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text)
    return {name: read_id_list(str(tmp_path / f"{name}.csv"), "ids", "encounter", None, "utf-8") for name in texts}


@pytest.mark.parametrize(
    "text",
    [
        "104\n105\n",
        "3\n",
        "104.0\n105.0\n",
        "Exported\n\nsubject_id,hadm_id\n3,104\n3,105\n",
        "HADM_ID\n104\n105\n",
        "SUBJECT_ID,HADM_ID\n1,104\n2,105\n",
        "104\tn44.8\n104\tr52\n105\tr52\n",
    ],
)
def test_lists_are_read_as_the_benchmarks_publish_them(text, tmp_path):
    found, warnings = splits.splits_of_lists(RECORDS, listed(tmp_path, test=text), "encounter")
    assert (list(found), warnings) == (["train"] * 4 + ["test"] * 2, [])


def test_unlisted_records_and_unknown_ids_are_told(tmp_path):
    lists = listed(tmp_path, train="100\n102\n", validation="103\n", test="101\n999\n")
    found, (warning,) = splits.splits_of_lists(RECORDS, lists, "encounter")
    assert list(found) == ["train", "test", "train", "validation"]
    assert warning.startswith("1 of the 2 ids")
    assert [splits.count_shared_patients(found, "test", other) for other in ("train", "validation")] == [1, 0]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"train": "100\n", "test": "100\n"}, "another list has too"),
        ({"test": "007\n"}, "No id in"),
        ({"test": "1\n105\n"}, "could be of patients or of encounters"),
        ({"test": "hadm_id,split\n100,train\n"}, "has a column 'split'"),
    ],
)
def test_a_list_that_leaves_the_split_open_is_refused(texts, message, tmp_path):
    with pytest.raises(InputError, match=message):
        splits.splits_of_lists(RECORDS, listed(tmp_path, **texts), "encounter")


def test_a_column_has_its_usual_spellings_and_must_agree():
    cells = RECORDS.to_frame(index=False).assign(split=["Train ", "dev", "VAL", "testing", None, "NA"])
    assert list(splits.splits_of_column(cells, "It")) == ["train", "validation", "validation", "test"]
    with pytest.raises(InputError, match="neither train, validation nor test for 6 records"):
        splits.splits_of_column(cells.assign(split="holdout"), "It")
    with pytest.raises(InputError, match="puts 3 records in more than one"):
        splits.splits_of_column(pd.concat([cells, cells.assign(split="train")]), "It")


def test_validation_is_drawn_by_patient_from_training_alone():
    records = pd.MultiIndex.from_product([map(str, range(100)), [*"ab"]], names=RECORD_KEYS)
    found = splits.with_validation(pd.Series(["train"] * 160 + ["test"] * 40, records), seed=0)
    assert found.value_counts().to_dict() == {"train": 140, "test": 40, "validation": 20}
    assert found.groupby("patient_id").nunique().max() == 1
