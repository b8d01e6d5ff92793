"""A file or folder, here or at a URI, as both Arrow and Spark must name it."""

import os
import posixpath
import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import pyarrow as pa
from pyarrow import fs

from notestat.errors import InputError
from notestat.store import permissions

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Location:
    filesystem: fs.FileSystem
    path: str  # within the filesystem
    hadoop_name: str
    shown: str  # as the user wrote it, less any password

    @classmethod
    def parse(cls, given: PathLike) -> Self:
        text = os.fspath(given)
        if not re.match(r"[a-z][a-z0-9+]*://", text):
            path = Path(os.path.expanduser(text)).resolve().as_posix()
            return cls(fs.LocalFileSystem(), path, f"file://{path}", text)
        uri = urlsplit(text)
        shown = f"{uri.scheme}://{uri.netloc.rpartition('@')[2] if uri.password else uri.netloc}{uri.path}"
        try:
            filesystem, path = fs.FileSystem.from_uri(re.sub("^s3a:", "s3:", text))
        except (pa.ArrowException, OSError):
            raise InputError(
                f"{shown} cannot be reached. Arrow does not know this kind of URI, or lacks its driver. "
                "Give a local path, or a file, s3, gs or hdfs URI."
            ) from None
        hadoop_name = f"file://{path}" if uri.scheme == "file" else re.sub("^s3:", "s3a:", shown)
        return cls(filesystem, path.rstrip("/"), hadoop_name.rstrip("/"), shown)

    def __truediv__(self, name: str) -> Self:
        path, hadoop_name, shown = (posixpath.join(base, name) for base in (self.path, self.hadoop_name, self.shown))
        return replace(self, path=path, hadoop_name=hadoop_name, shown=shown)

    def __str__(self) -> str:
        return self.shown

    @property
    def hadoop_pattern(self) -> str:
        """Spark takes a path that it reads, but not one that it writes, as a glob."""
        return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", self.hadoop_name)

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.filesystem.get_file_info(self.path).type == fs.FileType.Directory

    def holds(self, other: "Location") -> bool:
        return f"{other.hadoop_name}/".startswith(f"{self.hadoop_name}/")

    def files(self) -> list[fs.FileInfo]:
        """This file, or all the files under this folder."""
        if self.is_folder():
            found = self.filesystem.get_file_info(fs.FileSelector(self.path, recursive=True))
        else:
            found = [self.filesystem.get_file_info(self.path)]
        return sorted((info for info in found if info.is_file), key=lambda info: info.path)

    def base(self) -> "Location":
        """The folder in which a pattern starts. A path that exists is no pattern, whatever its name."""
        place = self
        while re.search(r"[*?\[]", place.path) and not place.exists():
            path, hadoop_name = posixpath.dirname(place.path), posixpath.dirname(place.hadoop_name)
            place = replace(place, path=path, hadoop_name=hadoop_name)
        return place

    def matches(self) -> list[fs.FileInfo]:
        """As `files`, but the path may be a pattern. Only ** reaches across folders."""
        base = self.base()
        if base.path == self.path:
            return self.files()
        steps = self.path.removeprefix(base.path).strip("/").split("/")
        return [info for info in base.files() if _fits(info.path.removeprefix(base.path).strip("/").split("/"), steps)]

    def children(self) -> list["Location"]:
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return [self / info.base_name for info in found]

    def read_text(self) -> str:
        return self.read_bytes().decode()

    def read_bytes(self) -> bytes:
        with self.filesystem.open_input_stream(self.path) as stream:
            return stream.read()

    def make_private_folder(self) -> None:
        """Make this folder, closed to other users. One that exists keeps its mode. Only local folders have one."""
        if isinstance(self.filesystem, fs.LocalFileSystem):
            permissions.make_private_folder(self.path)

    def create(self) -> pa.NativeFile:
        self.filesystem.create_dir(posixpath.dirname(self.path))
        return self.filesystem.open_output_stream(self.path)

    def write_text(self, text: str) -> None:
        self.write_bytes(text.encode())

    def write_bytes(self, content: bytes) -> None:
        """The file appears whole or not at all."""
        draft = replace(self, path=f"{self.path}.draft")
        with draft.create() as stream:
            stream.write(content)
        self.filesystem.move(draft.path, self.path)

    def move_to(self, target: "Location") -> None:
        """File by file, since an object store cannot rename a folder."""
        for info in self.files():
            new_path = target.path + info.path.removeprefix(self.path)
            self.filesystem.create_dir(posixpath.dirname(new_path))
            self.filesystem.move(info.path, new_path)
        self.remove()

    def remove(self) -> None:
        if self.is_folder():
            self.filesystem.delete_dir(self.path)
        elif self.exists():
            self.filesystem.delete_file(self.path)

    def remove_if_empty(self) -> None:
        if self.is_folder() and not self.children():
            self.remove()


def _fits(names: list[str], steps: list[str]) -> bool:
    """A pattern that ends at a folder takes all within it."""
    if not steps or not names:
        return not steps
    if steps[0] == "**":
        return _fits(names, steps[1:]) or _fits(names[1:], steps)
    return fnmatchcase(names[0], steps[0]) and _fits(names[1:], steps[1:])
