"""The accuracy of `code` on public data.

    python benchmarks/coding.py ohsumed DATA OUT
    python benchmarks/coding.py codiesp DATA OUT [--descriptions FILE]

Ohsumed: the ensemble, as the mean of three random splits. CodiEsp: whole codes in five folds, with and without
descriptions. Without a FILE, those are taken from the package simple-icd-10-cm, which has to be installed.
"""

import argparse
from pathlib import Path

import pandas as pd

import notestat
from notestat.coding.labels import split_patients
from notestat.prediction.split import place_in_draw

N_SPLITS = 3
N_FOLDS = 5
# Chosen on the validation abstracts of the first split.
NETWORK = {"filters": 100, "dropout": 0.3, "word_dropout": 0.3, "epochs": 4}
SHOWN = ["micro_f1", "macro_f1", "micro_f1_all_labels", "mean_average_precision", "r_precision"]


def ohsumed(data, out):
    abstracts = pd.read_csv(data / "ohsumed/ohsumed.csv.gz", dtype=str)
    common = {"patient_col": "doc_id", "work_dir": out / "work", "overwrite": True}
    for seed in range(N_SPLITS):
        # The vectors see no validation or test text.
        training = abstracts[abstracts.doc_id.map(split_patients(abstracts.doc_id, seed)) == "train"]
        vectors = notestat.embed(training, out / f"vectors{seed}", epochs=5, add_context=False, threads=1, **common)
        options = {"codes_col": "labels", "method": "ensemble", "vectors": vectors, "seed": seed}
        yield notestat.code(abstracts, out / f"split{seed}", **options, **NETWORK, **common)


def codiesp(data, out, descriptions):
    cases = pd.read_csv(data / "codiesp/cases.csv.gz", usecols=["case_id", "text"])
    folds = place_in_draw(pd.DataFrame({"label": 0}, index=cases.case_id), "folds/0") % N_FOLDS
    for fold in range(N_FOLDS):
        yield notestat.code(
            cases,
            out / f"fold{fold}",
            patient_col="case_id",
            diagnoses=data / "codiesp/diagnoses.tsv",
            icd_version=10,
            whole_codes=True,
            descriptions=descriptions,
            test_ids=pd.DataFrame({"patient_id": folds.index[folds == fold]}),
            work_dir=out / "work",
            overwrite=True,
        )


def icd10cm_titles():
    """The official title of each code and category. The list's further terms for a code are not used."""
    import simple_icd_10_cm as icd

    codes = [code for code in dict.fromkeys(icd.get_all_codes()) if icd.is_category_or_subcategory(code)]
    return pd.DataFrame({"code": codes, "description": map(icd.get_description, codes)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=["ohsumed", "codiesp"])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--descriptions", type=Path)
    given = parser.parse_args()
    if given.dataset == "ohsumed":
        results = ohsumed(given.data, given.out)
    else:
        results = codiesp(given.data, given.out, given.descriptions or icd10cm_titles())

    runs = []
    for result in results:
        print(result.summary(), flush=True)
        runs.append(result.metrics.query("split == 'test'").set_index(["metric", "model"]).value)
    table = pd.concat(runs, axis=1, ignore_index=True)
    table["mean"] = table.mean(axis=1)
    is_shown = [metric in SHOWN or metric.startswith("micro_f1_") for metric, _ in table.index]
    print(table[is_shown].sort_index(level="metric", sort_remaining=False).to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
