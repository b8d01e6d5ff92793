import math

import pandas as pd
import pytest

from notestat.report.evaluation import MetricTables, Verdict

METRICS = pd.DataFrame(
    [("a", "train", "loss", 0.1, 0.0, 0.2, 9), ("a", "test", "loss", 0.3, 0.2, 0.4, 5)],
    columns=["model", "split", "metric", "value", "ci_low", "ci_high", "n"],
)
COMPARISONS = pd.DataFrame(
    [("a", "b", "auc", 0.2, 0.1, 0.4), ("a", "b", "loss", 0.5, 0.25, 0.75)],
    columns=["model", "reference", "metric", "difference", "ci_low", "ci_high"],
)


@pytest.mark.parametrize(
    ("low", "high", "metric", "expected"),
    [
        (0.1, 0.2, "auc", "better"),
        (-0.2, -0.1, "auc", "worse"),
        (0.1, 0.2, "loss", "worse"),
        (-0.2, -0.1, "loss", "better"),
        (0.0, 0.2, "auc", "unclear"),
        (math.nan, math.nan, "loss", "unclear"),
    ],
)
def test_a_verdict_needs_an_interval_that_leaves_out_zero(low, high, metric, expected):
    assert Verdict.of(low, high, metric) == expected


def test_a_metric_is_found_by_any_further_column():
    tables = MetricTables(METRICS, COMPARISONS)
    assert tables.metric("a", "loss", split="test") == {"value": 0.3, "ci_low": 0.2, "ci_high": 0.4, "n": 5}
    with pytest.raises(KeyError):
        tables.metric("b", "loss")


def test_a_difference_is_found_either_way_round():
    tables = MetricTables(METRICS, COMPARISONS)
    assert tables.difference("a", "b", metric="loss")["verdict"] == "worse"
    back = tables.difference("b", "a", metric="auc")
    assert [back[key] for key in ("difference", "ci_low", "ci_high", "verdict")] == [-0.2, -0.4, -0.1, "worse"]
    assert tables.difference("a", "a", metric="auc") is None
