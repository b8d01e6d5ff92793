"""The groups of patients that are estimated apart. Inside the package, a group is its position in `names`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from notestat.schema import CASE, CONTROL

MIN_GROUP_SIZE = 2  # standard errors come from the differences between patients


@dataclass(frozen=True)
class Groups:
    names: tuple[str, ...] = ("all",)
    of_label: Mapping[str, int] = field(default_factory=dict)  # by the cohort's labels, as they are written
    reference: int = 0  # the group that each other one is compared with
    are_levels: bool = False  # the names are those of a column's levels, and not ours

    @classmethod
    def cases_and_controls(cls, of_label: Mapping[str, int]) -> Self:
        return cls(("case", "control"), dict(of_label), reference=CONTROL)

    def __len__(self) -> int:
        return len(self.names)

    def contrasts(self) -> list[tuple[int, int]]:
        """The comparisons to make, as (group, reference). One group has none."""
        return [(group, self.reference) for group in range(len(self)) if group != self.reference]

    def is_case(self, label: str) -> bool:
        return self.of_label[label] == CASE
