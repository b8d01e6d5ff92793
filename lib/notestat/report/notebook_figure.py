"""The class of every figure. It is apart from `figures`, since importing it imports Matplotlib."""

from typing import Any

from matplotlib.figure import Figure

from notestat.report.figures import as_png

_SCREEN_DPI = 100


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported. Its label is its text alternative."""

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        width = round(_SCREEN_DPI * self.get_figwidth())
        return as_png(self, dpi=2 * _SCREEN_DPI), {"width": width, "alt": self.get_label()}
