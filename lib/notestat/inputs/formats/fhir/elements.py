"""FHIR's data types. Each function raises one of `WRONG_FORM` for an element that is not as R4 has it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from notestat.inputs.formats.json_lines import JsonObject

WRONG_FORM = (AttributeError, TypeError, KeyError)

_REFERENCE = re.compile(r"(?:(?:^|/)([A-Za-z]+)/|^urn:uuid:|^)([^/]+)(?:/_history/[^/]*)?$")
_MAX_REFERENCE_LENGTH = 2000
_SEARCH = re.compile(r"([A-Za-z]+)\?(?:identifier=)?(.+)")
_PEOPLE = ("", "Practitioner", "PractitionerRole", "Patient", "RelatedPerson")


@dataclass(frozen=True, slots=True)
class Entry:
    """A resource as it was found, or a request to delete one."""

    where: str  # the words that say where it is
    resource: JsonObject
    aliases: Mapping[str, str]  # what its Bundle's fullUrls stand for, such as Patient/7
    deletes: str | None = None  # the request's url

    @property
    def type(self) -> str:
        return str(self.resource.get("resourceType"))

    @property
    def id(self) -> str:
        given = self.resource.get("id")
        return given if isinstance(given, str) else ""

    def referenced_id(self, reference: JsonObject | None, resource_type: str) -> str:
        """The 7 of Patient/7, https://server/Patient/7/_history/2 or urn:uuid:7; "" for another type of resource."""
        reference = reference or {}
        url = text(reference.get("reference"))
        type_in_url, resource_id = split_reference(self.aliases.get(url, url))
        stated_type = type_in_url or text(reference.get("type")).rpartition("/")[2]
        return resource_id if stated_type in ("", resource_type) else ""

    def first_person(self, references: list[JsonObject] | None) -> str:
        """A key for the first of `references` that is no organisation or device; "" if there is none.

        A note can be read without its author, so an element of the wrong form counts as missing.
        """
        with suppress(*WRONG_FORM):
            for reference in references or []:
                resource_type, key = self._type_and_key(reference)
                if key and resource_type in _PEOPLE:
                    return f"{resource_type or 'Practitioner'}/{key}"
        return ""

    def _type_and_key(self, reference: JsonObject) -> tuple[str, str]:
        """The key is the id, or a search such as Synthea's Practitioner?identifier=..., or an identifier, or a name."""
        url = text(reference.get("reference"))
        search = _SEARCH.fullmatch(url)
        resource_type, key = search.groups() if search else split_reference(self.aliases.get(url, url))
        identifier = reference.get("identifier") or {}
        if not key and identifier.get("value"):
            key = f"{text(identifier.get('system'))}|{text(identifier['value'])}"
        return resource_type or text(reference.get("type")).rpartition("/")[2], key or text(reference.get("display"))


def split_reference(url: str) -> tuple[str, str]:
    """The type, if it is given, and the id. An id that starts with # has no meaning outside its own resource."""
    match = _REFERENCE.search(url) if len(url) <= _MAX_REFERENCE_LENGTH else None
    if match is None or url.startswith("#"):
        return "", ""
    return match[1] or "", match[2]


def text(value: object) -> str:
    if not isinstance(value, str | None):
        raise TypeError
    return value or ""


def concept_name(concept: JsonObject | None) -> str:
    concept = concept or {}
    for coding in concept.get("coding") or []:
        name = coding.get("display") or coding.get("code")
        if name:
            return text(name)
    return text(concept.get("text"))


def start_of(period: JsonObject | None) -> str:
    return text((period or {}).get("start"))


def whole_date(given: object) -> str:
    """The date with a day. FHIR allows a year or a month alone, which stands for its first day."""
    date = text(given)
    n_characters = len("2021-03-25")
    if 0 < len(date) < n_characters:
        return f"{date}-01-01"[:n_characters]
    return date


def last_updated(resource: JsonObject) -> float | None:
    """In seconds, so that times in different zones compare rightly."""
    try:
        instant = datetime.fromisoformat(resource["meta"]["lastUpdated"])
        return instant.replace(tzinfo=instant.tzinfo or UTC).timestamp()
    except (*WRONG_FORM, ValueError):
        return None


def version_number(resource: JsonObject) -> float | None:
    """None where the server's versions are no numbers, and so have no order."""
    try:
        version = resource["meta"]["versionId"]
        return float(version) if version.isdecimal() else None
    except WRONG_FORM:
        return None
