"""Finding a Java that this pyspark runs on, and fetching one when the user asks."""

import os
import re
import shutil
import site
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyspark

from notestat.errors import RunError

WANTED_VERSION = 17  # every supported Spark runs on it
_FETCH = f"Run `notestat java --fetch`, which needs no root, or set JAVA_HOME to a Java {WANTED_VERSION}."


@dataclass(frozen=True)
class Java:
    home: Path
    version: int


def find_java() -> Java:
    """The Java of JAVA_HOME, or else of the PATH. If Spark cannot run on that, the one that was fetched."""
    given_home = os.environ.get("JAVA_HOME")
    where = "under JAVA_HOME" if given_home else "on the PATH"
    own = _describe(shutil.which("java", path=os.path.join(given_home, "bin") if given_home else None))
    if own and fits(own.version, pyspark.__version__):
        return own
    if fetched := _fetched_java():
        return fetched
    if own is None:
        raise RunError(f"Java was not found {where}. Spark needs Java {WANTED_VERSION}. {_FETCH}")
    raise RunError(f"The Java {where} is version {own.version}. Spark {pyspark.__version__} fails on that. {_FETCH}")


def fits(java_version: int, spark_version: str) -> bool:
    """Whether that Spark runs notestat on that Java."""
    major, minor = map(int, spark_version.split(".")[:2])
    if major < 4:  # its Arrow cannot allocate memory on Java 21
        return WANTED_VERSION <= java_version < 21
    if (major, minor) < (4, 2):  # its Hadoop needs the security manager, which Java 23 turned off
        return WANTED_VERSION <= java_version < 23
    return java_version >= WANTED_VERSION


def fetch_java() -> Java:
    """Download conda-forge's OpenJDK into this Python's environment."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def download() -> None:
        machine = rattler.VirtualPackage.detect()
        packages = await rattler.solve(["conda-forge"], [f"openjdk={WANTED_VERSION}"], virtual_packages=machine)
        await rattler.install(packages, target_prefix=_fetched_folder(), show_progress=False)

    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs an event loop
            thread.submit(asyncio.run, download()).result()
    except Exception as error:  # rattler's errors share no class, and no note has been read
        raise RunError(
            f"Java could not be fetched from conda-forge into {_fetched_folder()}: {str(error).rstrip('.')}. "
            f"Check the network and the folder's permissions, or install Java {WANTED_VERSION} yourself."
        ) from None
    return find_java()


def own_folder() -> Path:
    """Where notestat keeps what it fetches or prepares for this Python's environment."""
    is_virtual_environment = sys.prefix != sys.base_prefix
    return Path(sys.prefix if is_virtual_environment else site.getuserbase(), "share", "notestat")


def _fetched_folder() -> Path:
    return own_folder() / "java"


def _fetched_java() -> Java | None:
    return _describe(shutil.which("java", path=_fetched_folder() / "lib" / "jvm" / "bin"))


@cache
def _describe(program: str | None) -> Java | None:
    """None if there is no program, or it is no Java: macOS has one by that name that only offers to install it."""
    if program is None:
        return None
    properties = subprocess.run([program, "-XshowSettings:properties", "-version"], capture_output=True, text=True)
    home = re.search(r"java\.home = (.+)", properties.stderr)
    version = re.search(r"java\.specification\.version = (?:1\.)?(\d+)", properties.stderr)  # Java 8 is 1.8
    return Java(Path(home[1]), int(version[1])) if home and version else None
