"""Class-data sharing. Half of a small run goes to Java's loading of Spark's classes, so they are kept, ready to map.

The first run that ends well leaves the archive, as its JVM exits. It holds Spark's classes and no data. Java passes
over an archive that does not fit, so the worst that can happen is a start at the usual speed.
"""

import atexit
import hashlib
import io
import os
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, suppress
from pathlib import Path

import pyspark

from notestat.spark.session.java import Java, own_folder

# These put a folder on the class path, and Java archives classes only from jars.
_VARIABLES_THAT_ADD_CLASSES = ("SPARK_HOME", "SPARK_CONF_DIR", "HADOOP_CONF_DIR", "YARN_CONF_DIR")
_SECONDS_TO_WRITE = 60


class ClassArchive:
    def __init__(self, java: Java) -> None:
        jars = Path(pyspark.__file__).with_name("jars")
        name = hashlib.sha256(f"{java.home}:{jars}".encode()).hexdigest()[:16]
        self._file = own_folder() / f"classes-{name}.jsa"
        self._draft = self._file.with_suffix(".draft")
        self._is_current = _changed_at(self._file) > max(_changed_at(jars), _changed_at(java.home / "lib" / "modules"))
        self._can_be_made = not any(name in os.environ for name in _VARIABLES_THAT_ADD_CLASSES)

    def option_to_read(self) -> str:
        """The JVM's option that maps the archive, if there is one."""
        return shlex.quote(f"-XX:SharedArchiveFile={self._file}") if self._is_current else ""

    def option_to_write(self) -> str:
        """The JVM's option that writes a draft at its exit, if there is no archive and one can be made."""
        if self._is_current or not self._can_be_made:
            return ""
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(self._file.parent, os.W_OK):
            return ""
        return shlex.quote(f"-XX:ArchiveClassesAtExit={self._draft}")

    def keep_at_exit(self, jvm: subprocess.Popen[bytes]) -> None:
        """As Python exits, wait for the draft of `jvm`, which was given `option_to_write`."""
        atexit.register(self._keep, jvm)

    def _keep(self, jvm: subprocess.Popen[bytes]) -> None:
        if jvm.stdin is None or jvm.poll() is not None:  # it was interrupted
            return
        if sys.stderr.isatty():
            print("Saving Spark's classes, so that later runs start faster. This is done once.", file=sys.stderr)
        # A thread of pyspark's prints a trace when the JVM goes.
        with redirect_stderr(io.StringIO()), suppress(subprocess.TimeoutExpired, OSError):
            jvm.stdin.close()  # pyspark's sign for it to exit
            if jvm.wait(_SECONDS_TO_WRITE) == 0:
                self._draft.replace(self._file)


def _changed_at(path: Path) -> float:
    return path.stat().st_ctime if path.exists() else 0
