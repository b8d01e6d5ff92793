"""Which resources of an export do not count because of another: a later version, a deletion, or a copy.

It is a temporary SQLite database, so that the memory does not grow with the export. It holds no text and no id, only
their hashes under a key that is never stored.
"""

import hashlib
import secrets
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from typing import NamedTuple

from notestat.attrition import Exclusion
from notestat.inputs.doubts import Doubt, count
from notestat.inputs.formats.fhir.elements import Entry, last_updated, split_reference, version_number
from notestat.store.stages import Counts

# A resource's `place` is its number in the order of reading.
_TABLES = """
    CREATE TABLE resources (place INTEGER PRIMARY KEY, name, patient, updated, version, is_error, content);
    CREATE TABLE deletions (name, time);
    CREATE TABLE replacements (place, name);
    CREATE TABLE texts (place, text, is_report, day);
    CREATE TABLE encounters (name, updated, version, start);
    CREATE INDEX encounters_by_name ON encounters (name);
    CREATE TABLE verdicts (place INTEGER PRIMARY KEY, reason);
"""
_REPEATED = """
    SELECT name, place, patient, updated, version, is_error, content FROM resources
    WHERE name IN (SELECT name FROM resources GROUP BY name HAVING count(*) > 1) ORDER BY name
"""
# A resource that was written after its deletion has been restored.
_DELETED = """
    SELECT place FROM resources JOIN deletions USING (name) WHERE NOT coalesce(updated > time, FALSE)
    UNION SELECT place FROM resources JOIN deletions ON deletions.name = patient
    WHERE NOT coalesce(updated > time, FALSE)
"""
_REPLACED = "SELECT place FROM resources WHERE name IN (SELECT name FROM replacements)"
# A document stands for one report, that of its own day if there is one: "No change" may be written many times.
_COPIED_REPORTS = """
    WITH counted AS (SELECT * FROM texts WHERE place NOT IN (SELECT place FROM verdicts)),
    documents AS (SELECT text, count(*) AS n FROM counted WHERE NOT is_report GROUP BY text),
    days AS (SELECT DISTINCT text, day, TRUE AS is_same_day FROM counted WHERE NOT is_report),
    reports AS (
        SELECT place, text, row_number() OVER (PARTITION BY text ORDER BY is_same_day DESC, place) AS rank
        FROM counted LEFT JOIN days USING (text, day) WHERE is_report)
    SELECT place FROM reports JOIN documents USING (text) WHERE rank <= n
"""


class _Version(NamedTuple):
    name: bytes
    place: int
    patient: bytes
    updated: float | None
    version: float | None
    is_error: bool
    content: bytes


@contextmanager
def open_catalogue() -> Iterator["Catalogue"]:
    with closing(sqlite3.connect("")) as database:  # with no name, SQLite makes a file that only it can open
        database.executescript(_TABLES)
        yield Catalogue(database)


class Catalogue:
    """Add every resource, `settle`, and then ask for each `verdict`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._key = secrets.token_bytes(16)

    def add(self, place: int, entry: Entry, patient_id: str, content: object, *, is_error: bool) -> None:
        """`content` is what is read of the resource. It tells a mere repeat from another version."""
        name = self._hash(entry.type, entry.id) if entry.id else None
        patient = self._hash("Patient", patient_id)
        age = (last_updated(entry.resource), version_number(entry.resource))
        self._insert("resources", place, name, patient, *age, is_error, self._hash(repr(content)))

    def add_deletion(self, entry: Entry, types: Collection[str], counts: Counts) -> None:
        url = entry.deletes or ""
        path, _, search = url.partition("?")
        if search and path.rpartition("/")[2] in types:
            count(counts, Doubt.DELETION_BY_SEARCH)
        self._insert("deletions", self._hash(*split_reference(path)), last_updated(entry.resource))

    def add_replacement(self, place: int, replaced_id: str) -> None:
        self._insert("replacements", place, self._hash("DocumentReference", replaced_id))

    def add_text(self, place: int, patient_id: str, text: str, day: str, *, is_report: bool) -> None:
        self._insert("texts", place, self._hash(patient_id, text), is_report, self._hash(day))

    def add_encounter(self, entry: Entry, start: str) -> None:
        age = (last_updated(entry.resource), version_number(entry.resource))
        self._insert("encounters", self._hash(entry.id), *age, start.encode(errors="replace").decode())

    def settle(self, counts: Counts) -> None:
        """Reach the verdicts. A resource keeps the first that it is given."""
        for _, group in groupby(self._database.execute(_REPEATED), key=lambda row: row[0]):
            self._keep_latest([_Version(*row) for row in group], counts)
        self._leave_out(_DELETED, Exclusion.DELETED)
        self._leave_out(_COPIED_REPORTS, Exclusion.REPEATS_DOCUMENT)
        self._database.execute("DELETE FROM replacements WHERE place IN (SELECT place FROM verdicts)")
        self._leave_out(_REPLACED, Exclusion.REPLACED)

    def verdict(self, place: int) -> Exclusion | None:
        row = self._database.execute("SELECT reason FROM verdicts WHERE place = ?", [place]).fetchone()
        return Exclusion(row[0]) if row else None

    def start_of_encounter(self, encounter_id: str) -> str:
        latest = "SELECT start FROM encounters WHERE name = ? ORDER BY updated DESC, version DESC, rowid DESC"
        row = self._database.execute(latest, [self._hash(encounter_id)]).fetchone()
        return row[0] if row else ""

    def _keep_latest(self, versions: list[_Version], counts: Counts) -> None:
        has_times = all(version.updated is not None for version in versions)
        has_numbers = all(version.version is not None for version in versions)

        def age(version: _Version) -> tuple[float | None, float | None, bool]:
            # With nothing else to go by, the mark of an error came later than what it marks.
            return (version.updated if has_times else 0, version.version if has_numbers else 0, version.is_error)

        # Where nothing orders them, one id under two patients is two resources: some Bundles number theirs from 1.
        is_ordered = len({age(version)[:2] for version in versions}) > 1
        latest: dict[bytes, _Version] = {}
        is_doubtful = False
        for version in sorted(versions, key=lambda version: (age(version), version.place), reverse=True):
            kept = latest.setdefault(b"" if is_ordered else version.patient, version)
            if kept is version:
                continue
            is_copy = version.content == kept.content
            is_doubtful |= not is_copy and age(version) == age(kept)
            reason = Exclusion.REPEATED_RESOURCE if is_copy else Exclusion.REPLACED
            self._insert("verdicts", version.place, reason.value)
        if is_doubtful:
            count(counts, Doubt.UNORDERED_VERSIONS)

    def _leave_out(self, query: str, reason: Exclusion) -> None:
        self._database.execute(f"INSERT OR IGNORE INTO verdicts SELECT place, ? FROM ({query})", [reason.value])

    def _insert(self, table: str, *values: object) -> None:
        marks = ", ".join("?" for _ in values)
        self._database.execute(f"INSERT INTO {table} VALUES ({marks})", values)

    def _hash(self, *parts: str) -> bytes:
        joined = "\0".join(parts).encode(errors="surrogatepass")
        return hashlib.blake2b(joined, key=self._key, digest_size=16).digest()
