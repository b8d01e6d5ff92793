"""The flow diagram of `rates`: from the notes read to those of each group. Heights are inches from the top."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from notestat.attrition import Exclusion
from notestat.report.figures import new_figure
from notestat.report.rates.findings import Findings

_WIDTH = 7.5
_MIDDLE = 0.36  # of the width. The reasons stand to the right of it
_TOP = 0.25
_MAX_GROUP_BOXES = 5
_BOX = {"boxstyle": "square,pad=0.6", "facecolor": "white", "linewidth": 0.8}


def flow(findings: Findings) -> Any:
    notes = findings.record["counts"]["notes"]
    patients = findings.record["counts"]["patients"]
    left_out = [*_reasons("Notes", notes["left_out"]), *_reasons("Patients", patients["left_out"])]
    has_groups = len(findings.groups) <= _MAX_GROUP_BOXES
    used_at = 1.1 + 0.16 * max(len(left_out), 1)
    halfway = (_TOP + used_at) / 2
    height = used_at + (1.5 if has_groups else 0.4)
    with new_figure(_WIDTH, height) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(height, 0))
        axes.axis("off")
        _line(axes, [_MIDDLE, _MIDDLE], [_TOP, used_at])
        _line(axes, [_MIDDLE, _MIDDLE + 0.1], [halfway, halfway])
        _box(axes, _MIDDLE, _TOP, [f"Read: {notes['read']:,} notes of {patients['read']:,} patients"])
        _box(axes, _MIDDLE + 0.1, halfway, left_out or ["None left out"], "left")
        _box(axes, _MIDDLE, used_at, [f"Used: {notes['used']:,} notes of {patients['used']:,} patients"])
        if has_groups:
            _group_boxes(axes, findings, used_at)
        return figure


def _reasons(unit: str, left_out: Mapping[str, int]) -> list[str]:
    lines = [f"   {n:,} {Exclusion(reason).label}" for reason, n in left_out.items() if n]
    return [f"{unit} left out:", *lines] if lines else []


def _group_boxes(axes: Any, findings: Findings, top: float) -> None:
    sizes = findings.tables["table1"].query("statistic == 'count'").pivot(index="group", columns="unit", values="n")
    width = min(0.3, 1 / len(findings.groups))
    first = max(width / 2, _MIDDLE - width * (len(findings.groups) - 1) / 2)
    for place, group in enumerate(findings.groups):
        x = first + place * width
        _line(axes, [_MIDDLE, _MIDDLE, x, x], [top, top + 0.4, top + 0.4, top + 1])
        name = textwrap.wrap(findings.short_label(group), int(90 * width))
        _box(axes, x, top + 1, [*name, f"{sizes.notes[group]:,.0f} notes", f"{sizes.patients[group]:,.0f} patients"])


def _box(axes: Any, x: float, y: float, lines: Sequence[str], align: str = "center") -> None:
    axes.text(x, y, "\n".join(lines), ha=align, va="center", bbox=_BOX, linespacing=1.3)


def _line(axes: Any, xs: Sequence[float], ys: Sequence[float]) -> None:
    axes.plot(xs, ys, color="black", linewidth=0.8)
