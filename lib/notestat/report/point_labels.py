"""Labelling the points of a figure so that the labels cover each other as little as they can."""

from typing import Any, NamedTuple

import numpy as np

from notestat.schema import Floats

_MAX_LABEL_LENGTH = 28
_FONT_SIZE = 7.5  # this, and all other lengths of labels, are in points
_POINTS_AN_INCH = 72
_SHARE_LEFT_OF_ANCHOR = {"left": 0, "center": 0.5, "right": 1}


class _Spot(NamedTuple):
    """Where a label could go: its lower left corner, measured from its dot, and how its text is aligned."""

    x: float
    y: float
    align: str


def label_points(axes: Any, points: Floats, terms: list[str], all_points: Floats | None = None) -> None:
    """Give each label the nearest spot where it covers least of the dots and of the labels so far."""
    points_a_pixel = _POINTS_AN_INCH / axes.figure.dpi
    dots = axes.transData.transform(points) * points_a_pixel
    frame = axes.bbox.extents * points_a_pixel
    all_dots = dots if all_points is None else axes.transData.transform(all_points) * points_a_pixel
    taken = np.hstack([all_dots - 2, all_dots + 2])
    for term, point, dot in zip(terms, points, dots, strict=True):
        label = term if len(term) <= _MAX_LABEL_LENGTH else term[: _MAX_LABEL_LENGTH - 1] + "…"
        width = 0.56 * len(label) * _FONT_SIZE
        height = 1.05 * _FONT_SIZE
        spots = _spots(width, height)
        corners = dot + np.array([(spot.x, spot.y) for spot in spots])
        boxes = np.hstack([corners, corners + np.array([width, height])])

        outside_frame = width * height - _overlaps(boxes, frame[None])
        costs = _overlaps(boxes, taken) + outside_frame
        best = np.argmin(costs.round())
        taken = np.vstack([taken, boxes[best]])

        spot = spots[best]
        anchor = (spot.x + width * _SHARE_LEFT_OF_ANCHOR[spot.align], spot.y + height / 2)
        style = {"ha": spot.align, "va": "center", "fontsize": _FONT_SIZE}
        axes.annotate(label, point, anchor, textcoords="offset points", in_layout=False, **style)


def _spots(width: float, height: float) -> list[_Spot]:
    """The spots for a label of this size, the best first: beside its dot, above, below, and then beside it aslant."""

    def beside(rise: float) -> list[_Spot]:
        y = rise - height / 2
        return [_Spot(3.5, y, "left"), _Spot(-3.5 - width, y, "right")]

    spots = beside(0)
    spots.append(_Spot(-width / 2, 3, "center"))
    spots.append(_Spot(-width / 2, -3 - height, "center"))
    for rise in (4, -4, 8, -8, 12, -12, 17, -17):
        spots.extend(beside(rise))
    return spots


def _overlaps(boxes: Floats, others: Floats) -> Floats:
    """The area that each box shares with the others. A box is its left, bottom, right and top."""
    lower_left = np.maximum(boxes[:, None, :2], others[:, :2])
    upper_right = np.minimum(boxes[:, None, 2:], others[:, 2:])
    sides = (upper_right - lower_left).clip(0)
    return sides.prod(axis=2).sum(axis=1)
