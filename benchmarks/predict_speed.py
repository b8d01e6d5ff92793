"""The time and memory of `predict`, and what --explain and --cross-validate add, on a folder of `notestat simulate`.

usage: predict_speed.py FOLDER
"""

import argparse
import tempfile

from measuring import NOTESTAT, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    folder = parser.parse_args().folder

    costs = {}
    for flags in ([], ["--explain"], ["--cross-validate"]):
        name = " ".join(["predict", *flags])
        with tempfile.TemporaryDirectory() as out:
            task = [folder, "--cohort", folder, "--anchor", "diabetes", "--out", out]
            costs[name] = measure(name, [*NOTESTAT, "predict", *task, *flags])
    print("| command | seconds | times `predict` | peak GB |\n| --- | --- | --- | --- |")
    for name, cost in costs.items():
        print(f"| `{name}` | {cost.seconds:.1f} | {cost.seconds / costs['predict'].seconds:.2f} | {cost.peak_gb:.1f} |")


if __name__ == "__main__":
    main()
