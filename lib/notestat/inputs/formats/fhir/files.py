"""The resources in an export's files, whether those hold a resource a line or Bundles."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.doubts import count
from notestat.inputs.formats.fhir.elements import WRONG_FORM, Entry, split_reference, text
from notestat.inputs.formats.fhir.json_values import objects_and_entries
from notestat.inputs.formats.json_lines import DECODER, JsonObject, records
from notestat.inputs.formats.text_files import open_text
from notestat.store.location import Location
from notestat.store.stages import Counts

_MAX_FIRST_LINE = 1 << 22  # a longer one may be a whole Bundle, which is better read an entry at a time
_RECORDS_FOR_TYPE = 100
_TYPES_READ = {"DocumentReference", "DiagnosticReport", "Condition", "Encounter", "deletion"}
_REFERRED_TO = {"Patient", "Encounter", "DocumentReference"}
_OTHER_SUBJECTS = {"Group", "Practitioner", "Device", "Location"}

_Aliases = dict[int, dict[str, str]]  # by the number of the Bundle in its file


class _Found(NamedTuple):
    where: str
    n_bundle: int  # tells the Bundles of one file apart
    resource: JsonObject
    full_url: str = ""
    deletes: str | None = None


def first_resource_type(file: Location, encoding: str) -> str | None:
    """None for a file that holds no FHIR, or is no JSON: the reader of JSON lines then says what is wrong."""
    with suppress(InputError):
        for found in _read(file, encoding, {}):
            resource_type = found.resource.get("resourceType")
            return resource_type if isinstance(resource_type, str) else None
    return None


class Export:
    """The files of one export, and what has been learnt of them so that they need not be read again."""

    def __init__(self, source: Location, files: Sequence[Location], encoding: str) -> None:
        self.source = source
        self.encoding = encoding
        self._files = files
        self._types: dict[str, frozenset[str]] = {}  # by path
        self._needs_no_aliases: set[str] = set()

    def entries(self, types: Collection[str], counts: Counts) -> Iterator[Entry]:
        """The resources of those types, and all deletions. They come in the same order every time."""
        count(counts, Exclusion.OTHER_RESOURCE, 0)
        for file in self._files:
            if not self._may_hold(file, types):
                continue
            types_seen = set()
            for entry in self._entries_of(file, counts):
                types_seen.add("deletion" if entry.deletes else entry.type)
                if entry.deletes or entry.type in types:
                    yield entry
                else:
                    count(counts, Exclusion.OTHER_RESOURCE)
            self._types[file.path] = frozenset(types_seen & _TYPES_READ)

    def _may_hold(self, file: Location, types: Collection[str]) -> bool:
        if file.path not in self._types:
            only_type = self._only_type(file)
            if only_type is None:
                return True
            self._types[file.path] = frozenset([only_type])
        return not self._types[file.path].isdisjoint([*types, "deletion"])

    def _only_type(self, file: Location) -> str | None:
        """The type that a file of a bulk export is named for and starts with. Most bytes are in files not needed."""
        first = list(islice(_read(file, self.encoding, {}), 1))
        resource_type = str(first[0].resource.get("resourceType")) if first else ""
        if not first or first[0].n_bundle or resource_type.lower() not in file.name.lower():
            return None
        for found in islice(_read(file, self.encoding, {}), _RECORDS_FOR_TYPE):
            if found.resource.get("resourceType") != resource_type:
                return None
        return resource_type

    def _entries_of(self, file: Location, counts: Counts) -> Iterator[Entry]:
        aliases: _Aliases | None = {} if file.path in self._needs_no_aliases else None
        for found in _read(file, self.encoding, counts):
            if not found.n_bundle:
                yield Entry(found.where, found.resource, {})
                continue
            if aliases is None:  # a reference can point to a later entry, so they are all looked up first
                aliases = _aliases(file, self.encoding)
            resource = found.resource
            if found.full_url and not resource.get("id"):
                resource = resource | {"id": split_reference(found.full_url)[1]}
            yield Entry(found.where, resource, aliases.get(found.n_bundle, {}), found.deletes)
        if not aliases:
            self._needs_no_aliases.add(file.path)


def _aliases(file: Location, encoding: str) -> _Aliases:
    """The fullUrls that would be misread as they stand: one that hides another id, or a subject who is no patient."""
    aliases: _Aliases = defaultdict(dict)
    for found in _read(file, encoding, {}):
        resource_type = str(found.resource.get("resourceType"))
        if not found.full_url or resource_type not in _REFERRED_TO | _OTHER_SUBJECTS:
            continue
        type_in_url, id_in_url = split_reference(found.full_url)
        resource_id = found.resource.get("id") or id_in_url
        if resource_id != id_in_url or (resource_type in _OTHER_SUBJECTS and not type_in_url):
            aliases[found.n_bundle][found.full_url] = f"{resource_type}/{resource_id}"
    return aliases


def _read(file: Location, encoding: str, counts: Counts) -> Iterator[_Found]:
    if _has_an_object_a_line(file, encoding):
        for number, (where, record) in enumerate(records(file, encoding, counts), start=1):
            yield from _unpack(_Found(where, 0, record), number)
        return

    with open_text(file, encoding) as stream:
        n_bundle = 1
        for number, (members, entry) in enumerate(objects_and_entries(stream, str(file)), start=1):
            where = f"Resource {number:,} of {file}"
            if entry is not None:
                yield from _unpack_entry(entry, members, where, n_bundle)
                continue
            yield from _unpack(_Found(where, 0, members), n_bundle)
            n_bundle += 1


def _has_an_object_a_line(file: Location, encoding: str) -> bool:
    with open_text(file, encoding) as stream:
        first_line = stream.readline(_MAX_FIRST_LINE)
    try:
        return isinstance(DECODER.decode(first_line), dict)
    except (ValueError, RecursionError):
        return False


def _unpack(found: _Found, n_bundle: int) -> Iterator[_Found]:
    """The resource itself or, for a Bundle, what it holds."""
    if found.resource.get("resourceType") != "Bundle":
        yield found
        return
    entries = found.resource.get("entry") or []
    if not isinstance(entries, list):
        raise _not_a_bundle(found.where)
    for entry in entries:
        yield from _unpack_entry(entry, found.resource, found.where, n_bundle)


def _unpack_entry(entry: object, bundle: JsonObject, where: str, n_bundle: int) -> Iterator[_Found]:
    try:
        found = _in_entry(entry, bundle, where, n_bundle)  # type: ignore[arg-type]
    except WRONG_FORM:
        raise _not_a_bundle(where) from None
    if found.deletes:
        yield found
    elif found.resource:
        yield from _unpack(found, n_bundle)


def _in_entry(entry: JsonObject, bundle: JsonObject, where: str, n_bundle: int) -> _Found:
    request = entry.get("request") or {}
    if text(request.get("method")).upper() != "DELETE":
        return _Found(where, n_bundle, {**(entry.get("resource") or {})}, text(entry.get("fullUrl")))
    time = (entry.get("response") or {}).get("lastModified") or (bundle.get("meta") or {}).get("lastUpdated")
    deletion = {"resourceType": "Bundle", "meta": {"lastUpdated": time}}
    return _Found(where, n_bundle, deletion, deletes=text(request["url"]))


def _not_a_bundle(where: str) -> InputError:
    return InputError(f"{where} is not a Bundle of FHIR R4. One of its entries has another form. Export it as R4.")
