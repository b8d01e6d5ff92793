"""`notestat java`."""

from dataclasses import dataclass

from pydantic import Field

from notestat.errors import RunError
from notestat.runs.command import Topic, command
from notestat.runs.progress import Progress
from notestat.runs.result import Result
from notestat.runs.settings import Options
from notestat.spark.session.java import WANTED_VERSION, fetch_java, find_java


class JavaSettings(Options):
    fetch: bool = Field(False, description="If Spark can run on no Java here, download one (about 500 MB on disk).")


@dataclass(frozen=True, repr=False, eq=False)
class JavaResult(Result):
    """`folder` is the value for JAVA_HOME, which spark-submit needs and notestat does not."""

    def summary(self) -> str:
        return self.folder


@command(JavaSettings, Topic.START, is_step=False)
def java(settings: JavaSettings) -> JavaResult:
    """Show the folder of the Java that Spark will run on, or fetch one."""
    try:
        found = find_java()
    except RunError:
        if not settings.fetch:
            raise
        with Progress(quiet=False).step(f"Fetching Java {WANTED_VERSION}"):
            found = fetch_java()
    return JavaResult(str(found.home), {"version": found.version, "files": []})
