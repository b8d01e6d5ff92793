"""Every model of `predict` on CodiEsp's cases, for the code E11, over repeated splits.

usage: prediction.py CASES.csv [--splits N]
"""

import argparse
import tempfile

import pandas as pd

import notestat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="with case_id, text and e11")
    parser.add_argument("--splits", type=int, default=20)
    arguments = parser.parse_args()

    task = {"cohort": arguments.cases, "patient_col": "case_id", "label_col": "e11", "anchor": "diabetes"}
    with tempfile.TemporaryDirectory() as work:
        runs = [
            notestat.predict(arguments.cases, **task, seed=seed, work_dir=work, quiet=True).metrics
            for seed in range(arguments.splits)
        ]
    rows = pd.concat(runs).query("split == 'test' and metric == 'auc'")
    aucs = rows.pivot(index="seed", columns="model", values="value")[rows.model.unique()]
    print("| model | mean test AUC | SD over splits | minus `keyword` |\n| --- | --- | --- | --- |")
    for name, own in aucs.items():
        print(f"| `{name}` | {own.mean():.3f} | {own.std():.3f} | {(own - aucs.keyword).mean():+.3f} |")


if __name__ == "__main__":
    main()
