"""What a report is made of. A result declares it once, and the page, the files and `plot` follow."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_LABEL_LENGTH = 40


@dataclass(frozen=True)
class Plot:
    """A figure that has yet to be drawn."""

    description: str  # what it shows, for a reader who cannot see it
    draw: Callable[[], "Figure"]


@dataclass(frozen=True, eq=False)
class Report:
    """A page, or a section that pages share. Its figures and tables become files, so they must be shareable.

    The template is given the `facts`, and as `figures` the SVG of each figure by its name.
    """

    template: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    figures: Mapping[str, Plot] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def including(self, section: "Report") -> "Report":
        """The report with the contents of a section, whose template its own includes."""
        return Report(
            self.template,
            facts={**self.facts, **section.facts},
            figures={**self.figures, **section.figures},
            tables={**self.tables, **section.tables},
        )


def names_for(kind: str, labels: Iterable[str]) -> list[str]:
    """A name for each of several figures or tables of one kind, as in `volcano_site_a`. A lone one is just `kind`.

    The labels can be users' text, and the names are distinct and safe for a file on any system.
    """
    names: list[str] = []
    for label in labels:
        words = re.findall(r"[^\W_]+", label[:_MAX_LABEL_LENGTH].casefold())
        name = "_".join([kind, *words])
        while name in names or name == kind:
            name += f"_{len(names) + 1}"
        names.append(name)
    return [kind] if len(names) == 1 else names
