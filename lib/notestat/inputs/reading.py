"""What the user says about how files are written."""

from dataclasses import dataclass
from typing import Literal

# How a delimited file writes a quote that is part of a cell.
Quoting = Literal["doubled", "backslash", "none"]


@dataclass(frozen=True)
class Reading:
    encoding: str = "utf-8"
    quoting: Quoting = "doubled"
    patient_pattern: str | None = None  # finds the patient in the name of a note's file
