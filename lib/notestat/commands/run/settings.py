"""The options of `notestat run`."""

from typing import Annotated

from pydantic import Field

from notestat.runs.options import InputFile, NotRecorded, OutputFolder
from notestat.runs.settings import ClusterOptions


class StudySettings(ClusterOptions):
    by_position = ("study",)

    study: InputFile = Field(description="The study file, in TOML.")
    out: OutputFolder | None = Field(
        None, description="The folder for all the steps. By default, the study file's out."
    )
    overwrite: Annotated[bool, NotRecorded()] = Field(False, description="Run the finished steps again too.")
