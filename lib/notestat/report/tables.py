"""The main tables that several reports have."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from notestat.attrition import Exclusion


def attrition_table(counts: Mapping[str, Any]) -> pd.DataFrame:
    """run.json's `counts`, for a flow diagram: how many of each `unit` were read, left out and used."""
    rows = []
    for unit, account in counts.items():
        if not isinstance(account, dict) or "left_out" not in account:
            continue
        rows.append((unit, "read", "", account["read"]))
        rows += [(unit, "left out", Exclusion(reason).label, n) for reason, n in account["left_out"].items() if n]
        rows.append((unit, "used", "", account["used"]))
    return pd.DataFrame(rows, columns=["unit", "step", "reason", "n"])


def difference_columns(difference: Mapping[str, Any] | None) -> dict[str, float | None]:
    """A paired difference, under names that can stand beside the metric's own. Blank where there is none."""
    columns = {"difference": "difference", "difference_ci_low": "ci_low", "difference_ci_high": "ci_high"}
    return {name: difference[key] if difference else None for name, key in columns.items()}
