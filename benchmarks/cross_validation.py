"""How often the intervals of --cross-validate cover the true metrics of the model of all patients. No Spark.

usage: python -m benchmarks.cross_validation [--cohorts N]
"""

import argparse

import numpy as np

from notestat.prediction.cross_validation import evaluate_calls
from tests.folds import simulate_folds

# Cases, controls, features, and the one feature's effect in standard deviations.
SETTINGS = [
    (15, 300, 1, 0), (15, 300, 1, 1.5), (15, 300, 5, 0), (15, 300, 5, 2), (15, 300, 100, 0), (15, 300, 100, 2),
    (40, 400, 1, 2.5), (40, 400, 5, 0), (40, 400, 100, 1.5), (40, 400, 100, 3), (200, 400, 5, 1),
]  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=500)
    arguments = parser.parse_args()

    rng = np.random.default_rng(0)
    print("| cases | controls | features | true AUC | AUC, not widened | AUC | sensitivity | specificity |")
    print("| --- " * 8 + "|")
    for setting in SETTINGS:
        rows = []
        for _ in range(arguments.cohorts):
            predictions, truth = simulate_folds(rng, *setting)
            found = evaluate_calls(predictions, None) | {"auc": predictions.auc()}
            checks = [(predictions.placements().auc(), truth["auc"]), *((found[name], truth[name]) for name in truth)]
            rows.append([truth["auc"], *(each.ci_low <= value <= each.ci_high for each, value in checks)])
        true_auc, *coverages = np.mean(rows, axis=0)
        cells = [*setting[:3], f"{true_auc:.2f}", *(f"{share:.0%}" for share in coverages)]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
