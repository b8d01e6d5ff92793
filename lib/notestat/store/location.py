"""A file or folder, here or at a URI, as both Arrow and Spark must name it."""

import os
import posixpath
import re
import secrets
import stat
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import Self
from urllib.parse import SplitResult, urlsplit

import pyarrow as pa
from pyarrow import fs

from notestat.errors import InputError
from notestat.store import permissions

PathLike = str | os.PathLike[str]

URI = re.compile(r"[A-Za-z][A-Za-z0-9+]+:/")
_DATABRICKS_VOLUMES = "/Volumes/"
DRAFT_SUFFIX = re.compile(r"\.[0-9a-f]{16}\.draft$")


class Kind(Enum):
    """What stands at a path, without following a link there."""

    NOTHING = auto()
    FILE = auto()
    FOLDER = auto()
    LINK = auto()  # or a pipe, a socket or a device: notestat makes none of these


_KIND_OF_MODE = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER}
_KIND_OF_TYPE = {fs.FileType.NotFound: Kind.NOTHING, fs.FileType.File: Kind.FILE, fs.FileType.Directory: Kind.FOLDER}


@dataclass(frozen=True)
class Location:
    filesystem: fs.FileSystem
    path: str  # within the filesystem
    hadoop_name: str
    shown: str  # as the user wrote it, without any password

    @classmethod
    def parse(cls, given: PathLike) -> Self:
        """The place that the user named. Links in a local path are followed here, and only here."""
        text = os.fspath(given)
        if not URI.match(text):
            return cls._local(os.path.expanduser(text), shown=text)
        if text.startswith(f"dbfs:{_DATABRICKS_VOLUMES}"):
            return cls._local(text.removeprefix("dbfs:"), shown=text)
        uri = urlsplit(text)
        host = uri.netloc.rpartition("@")[2] if uri.password else uri.netloc
        shown = f"{uri.scheme}://{host}{uri.path}"
        filesystem, path = _open_store(uri, shown)
        if uri.scheme == "file":
            return cls._local(path, shown)
        hadoop_name = re.sub("^s3:", "s3a:", shown)
        return cls(filesystem, path.rstrip("/"), hadoop_name.rstrip("/"), shown)

    @classmethod
    def _local(cls, path: str, shown: str) -> Self:
        real_path = os.path.realpath(path)
        # To Databricks' Spark, file: is one machine's own disk. macOS has a /Volumes too.
        is_volume = "DATABRICKS_RUNTIME_VERSION" in os.environ and real_path.startswith(_DATABRICKS_VOLUMES)
        return cls(fs.LocalFileSystem(), real_path, real_path if is_volume else f"file://{real_path}", shown)

    def __truediv__(self, name: str) -> Self:
        return replace(
            self,
            path=posixpath.join(self.path, name),
            hadoop_name=posixpath.join(self.hadoop_name, name),
            shown=posixpath.join(self.shown, name),
        )

    def __str__(self) -> str:
        return self.shown

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> Self:
        return replace(
            self,
            path=posixpath.dirname(self.path),
            hadoop_name=posixpath.dirname(self.hadoop_name),
            shown=posixpath.dirname(self.shown),
        )

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.filesystem.get_file_info(self.path).type == fs.FileType.Directory

    def kind(self) -> Kind:
        if not self.is_local:
            return _KIND_OF_TYPE.get(self.filesystem.get_file_info(self.path).type, Kind.LINK)
        try:
            mode = os.lstat(self.path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return Kind.NOTHING
        return _KIND_OF_MODE.get(stat.S_IFMT(mode), Kind.LINK)

    def size(self) -> int | None:
        """In bytes, or None if this is no file."""
        return self.filesystem.get_file_info(self.path).size

    def holds(self, other: "Location") -> bool:
        """Whether `other` is this place, or lies within it."""
        return f"{other.hadoop_name}/".startswith(f"{self.hadoop_name}/")

    def names(self) -> list[str]:
        """The names directly in this folder, in order."""
        if not self.is_local:
            entries = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
            return sorted(entry.base_name for entry in entries)
        try:
            return sorted(os.listdir(self.path))  # Arrow would leave out a link that leads nowhere
        except FileNotFoundError:
            return []

    def files(self) -> list[fs.FileInfo]:
        """This file, or all the files under this folder, in order. It follows links, so it is for reading."""
        if self.is_folder():
            entries = self.filesystem.get_file_info(fs.FileSelector(self.path, recursive=True))
        else:
            entries = [self.filesystem.get_file_info(self.path)]
        return sorted((entry for entry in entries if entry.is_file), key=lambda entry: entry.path)

    def base(self) -> "Location":
        """The folder in which a pattern starts. A path that exists is no pattern, whatever its name."""
        place = self
        while re.search(r"[*?\[]", place.path) and not place.exists():
            place = replace(place.parent, shown=self.shown)
        return place

    def matches(self) -> list[fs.FileInfo]:
        """As `files`, but the path may be a pattern. Only ** reaches across folders."""
        base = self.base()
        if base.path == self.path:
            return self.files()
        pattern = base.name_of(self.path).split("/")
        return [file for file in base.files() if _fits(base.name_of(file.path).split("/"), pattern)]

    def name_of(self, path: str) -> str:
        """A path within this folder, relative to it."""
        return path.removeprefix(self.path).strip("/")

    def read_text(self) -> str:
        return self.read_bytes().decode()

    def read_bytes(self) -> bytes:
        with self.filesystem.open_input_stream(self.path) as stream:
            return stream.read()

    def make_private_folder(self) -> None:
        """Make this folder, closed to other users. One that exists keeps its mode. Only local folders have one."""
        if self.is_local:
            permissions.make_private_folder(self.path)

    def create(self) -> pa.NativeFile:
        """A stream that writes this file. For a place that a RunWriter or Stages gave out."""
        self.filesystem.create_dir(posixpath.dirname(self.path))
        return self.filesystem.open_output_stream(self.path)

    def write_text(self, text: str) -> None:
        self.write_bytes(text.encode())

    def write_bytes(self, content: bytes) -> None:
        """Write the file, which appears whole or not at all. For a place that a RunWriter or Stages gave out."""
        draft = replace(self, path=f"{self.path}.{random_name()}.draft")
        try:
            with draft.create() as stream:
                stream.write(content)
            self.filesystem.move(draft.path, self.path)
        except BaseException:
            with suppress(OSError):
                self.filesystem.delete_file(draft.path)
            raise


def _open_store(uri: SplitResult, shown: str) -> tuple[fs.FileSystem, str]:
    """Arrow's file system for a URI, and the path within it."""
    if uri.query or uri.fragment:
        raise InputError(
            f"The URI {shown} goes on after a ? or a #. Spark and later steps would not see that part, and could "
            "address another store. Set the store's options in the environment, as with AWS_ENDPOINT_URL and "
            "AWS_DEFAULT_REGION. In a pattern, use * for ?."
        )
    if not uri.netloc and uri.scheme not in ("file", "hdfs"):
        raise InputError(
            f"{uri.scheme}:{uri.path} is neither a path nor a URI that notestat can open. A URI names its store, as "
            "in s3://BUCKET/notes.csv. On Databricks, use a volume: /Volumes/CATALOG/SCHEMA/VOLUME/notes.csv."
        )
    try:
        if uri.scheme == "hdfs" and uri.port is None:
            # from_uri refuses hdfs:///path, and would take a name service for a host. Port 0 asks Hadoop's settings.
            name_service = uri.netloc.rpartition("@")[2]
            return fs.HadoopFileSystem(name_service or "default", 0, user=uri.username), uri.path
        return fs.FileSystem.from_uri(re.sub("^s3a:", "s3:", uri.geturl()))
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(
            f"{shown} cannot be reached. Arrow does not know this kind of URI, or lacks its driver. "
            "Give a local path, or a file, s3, gs or hdfs URI."
        ) from None


def random_name() -> str:
    """16 hex digits, for a name that nothing else has."""
    return secrets.token_hex(8)


def is_hidden(name: str) -> bool:
    """Whether Spark and Arrow skip this path within a folder of data: some part of it starts with _ or a dot."""
    return any(part.startswith(("_", ".")) for part in name.split("/"))


def _fits(parts: list[str], pattern: list[str]) -> bool:
    """Whether a path fits a pattern, both split at their slashes. A pattern that ends at a folder takes all within."""
    if not pattern:
        return True
    if not parts:
        return False
    if pattern[0] == "**":
        return _fits(parts, pattern[1:]) or _fits(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:])
