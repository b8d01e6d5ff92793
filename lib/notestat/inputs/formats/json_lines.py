"""JSON lines: an object a line."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from notestat.attrition import Exclusion
from notestat.disclosure import is_header_words
from notestat.errors import InputError
from notestat.inputs.columns import Layout, find_columns, positions, recognise, same_name
from notestat.inputs.doubts import Doubt, count
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import lines_of, open_text
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

_MAX_DEPTH = 100
# Spark and others leave out a key whose value is null, so one record does not show them all.
_RECORDS_FOR_KEYS = 1000
# Stands in the header for a key that could be data. No rule takes it for a column's name, so it is only counted.
_HIDDEN_KEY = "?"

# Numbers stay as they are written, since an id can be too long for a float. pandas writes the id 7 as 7.0.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: re.sub(r"\.0+$", "", text), parse_constant=lambda _: None
)

JsonObject = dict[str, Any]


def open_json_lines(file: Location, layouts: Sequence[Layout], encoding: str) -> Table:
    """The file as a table, whose columns are the keys of its first records, and the wanted keys of any."""
    key_counts: Counter[str] = Counter()
    n_records = 0
    where_nested: dict[str, str] = {}  # by key
    for where, record in islice(records(file, encoding, {}), _RECORDS_FOR_KEYS):
        key_counts.update(record.keys())
        where_nested = {key: where for key, value in record.items() if isinstance(value, dict | list)} | where_nested
        n_records += 1
    if not key_counts:
        raise InputError(f"{file} is empty. It needs a JSON object on each line. Check the export.")
    if n_records == _RECORDS_FOR_KEYS:
        key_counts.update(_late_keys(file, layouts, list(key_counts), encoding))

    layout = recognise(layouts, list(key_counts))
    columns = find_columns(layout.columns, _header(key_counts, layout), str(file))
    keys = list(columns.names.values())
    for key in keys:
        if key in where_nested:  # now, while a caller who can do without that key can still leave it out
            raise _nested(key, where_nested[key])
    known_keys = {key.lower() for key in key_counts}

    def rows(skipped_lines: Counts) -> Iterator[list[str]]:
        for where, record in records(file, encoding, skipped_lines):
            by_lower_case = {key.lower(): value for key, value in record.items()}
            if not known_keys.issuperset(by_lower_case):
                count(skipped_lines, Doubt.LATE_KEY)
            yield [_cell(record.get(key, by_lower_case.get(key.lower())), key, where) for key in keys]

    places_in_row = {ours: place for place, ours in enumerate(columns.names)}
    return table_of_rows(file, encoding, layout, replace(columns, places=places_in_row), rows)


def records(file: Location, encoding: str, skipped_lines: Counts) -> Iterator[tuple[str, JsonObject]]:
    """Each record, after the words that say where it is."""
    with open_text(file, encoding) as text:
        for number, line in enumerate(lines_of(text, file), start=1):
            if line.isspace():
                count(skipped_lines, Exclusion.BLANK)
            else:
                where = f"Line {number:,} of {file}"
                yield where, _parse(line, where)


def _header(key_counts: Counter[str], layout: Layout) -> list[str]:
    """The keys, as a header. One that few records have may be a value, as in {"Ottoline Marsh": "HIV positive"}."""
    keys = list(key_counts)
    wanted_places = {place for column in layout.columns.values() for place in positions(column, keys)}
    n_records = max(key_counts.values())
    header = []
    for place, key in enumerate(keys):
        is_in_most_records = key_counts[key] > max(1, n_records / 2)
        is_column = place in wanted_places or is_in_most_records or is_header_words(key)
        header.append(key if is_column else _HIDDEN_KEY)
    return header


def _late_keys(file: Location, layouts: Sequence[Layout], early_keys: list[str], encoding: str) -> list[str]:
    """The wanted keys that only later records have. Searching the lines for them is far quicker than parsing."""
    columns = recognise(layouts, early_keys).columns.values()
    missing = {name for column in columns if not positions(column, early_keys) for name in column.names}
    late_keys: list[str] = []
    sign = _sign_of(missing)
    with open_text(file, encoding) as text:
        for number, line in enumerate(lines_of(text, file), start=1):
            if not missing:
                break
            if not sign.search(line):
                continue
            for key in _parse(line, f"Line {number:,} of {file}"):
                if any(same_name(key, name) for name in missing):
                    late_keys.append(key)
                    missing = _not_among(missing, [key])
                    sign = _sign_of(missing)
    return late_keys


def _not_among(names: set[str], keys: list[str]) -> set[str]:
    return {name for name in names if not any(same_name(name, key) for key in keys)}


def _sign_of(names: set[str]) -> re.Pattern[str]:
    """What a line has if one of `names` is a key of it. JSON may write a letter beyond ASCII as an escape."""
    spellings = {json.dumps(name.strip(), ensure_ascii=escapes)[1:-1] for name in names for escapes in (True, False)}
    patterns = [r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", spelling))) for spelling in spellings]
    return re.compile(rf'"(?i:\s*+(?:{"|".join(patterns)})\s*+)"\s*+:')


def _parse(line: str, where: str) -> JsonObject:
    try:
        record = DECODER.decode(line)
    except RecursionError:
        raise too_deep(where) from None
    except ValueError:
        record = None
    check_depth(record, line, where)
    if not isinstance(record, dict):
        raise InputError(
            f"{where} is not one whole JSON object. The file is cut short, indented, or a single array. "
            "Write it with one object on each line."
        )
    return record


def check_depth(value: object, as_written: str, where: str) -> None:
    could_be_too_deep = as_written.count("{") + as_written.count("[") > _MAX_DEPTH  # far quicker than measuring
    if could_be_too_deep and _depth(value) > _MAX_DEPTH:
        raise too_deep(where)


def _depth(record: object) -> int:
    """How many lists and objects lie within one another."""
    depth = 0
    values = [record]
    while True:
        containers = [value for value in values if isinstance(value, dict | list)]
        if not containers:
            return depth
        depth += 1
        values = []
        for container in containers:
            values += container.values() if isinstance(container, dict) else container


def too_deep(where: str) -> InputError:
    return InputError(f"{where} nests over {_MAX_DEPTH} levels deep. No real export does. Remove it.")


def _cell(value: object, key: str, where: str) -> str:
    if isinstance(value, dict | list):
        raise _nested(key, where)
    return "" if value is None else str(value)


def _nested(key: str, where: str) -> InputError:
    return InputError(
        f"{where} has a list or an object as its {key!r}. Ids, notes and labels are text or numbers. "
        "Name another key, or turn this one into text."
    )
