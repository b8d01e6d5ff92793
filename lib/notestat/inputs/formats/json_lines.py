"""JSON lines: an object a line."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from notestat.errors import InputError
from notestat.inputs.columns import Layout, find_columns, recognise
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import lines_of, open_text
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

DEEPEST_NESTING = 100
_RECORDS_FOR_KEYS = 1000

# Numbers stay as they are written, since an id can be too long for a float. pandas writes the id 7 as 7.0.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: re.sub(r"\.0+$", "", text), parse_constant=lambda _: None
)


def open_json_lines(file: Location, layouts: Sequence[Layout], encoding: str) -> Table:
    # Spark and others leave out a key whose value is null, so one record does not show them all.
    first = islice(records(file, encoding, {}), _RECORDS_FOR_KEYS)
    keys = list(dict.fromkeys(key for _, record in first for key in record))
    if not keys:
        raise InputError(f"{file} is empty. It needs a JSON object on each line. Check the export.")
    layout = recognise(layouts, keys)
    # For the same reason, a column that is null in all those records may yet come.
    keys += [name for name in layout.rarely_filled if name.lower() not in map(str.lower, keys)]
    used = [keys[at] for at in sorted(set(find_columns(layout.columns, keys, str(file)).values()))]

    def rows(skipped: Counts) -> Iterator[list[str]]:
        for where, record in records(file, encoding, skipped):
            by_lower = {key.lower(): value for key, value in record.items()}
            yield [_cell(record.get(key, by_lower.get(key.lower())), key, where) for key in used]

    return table_of_rows(file, encoding, layout, used, rows)


def records(file: Location, encoding: str, skipped: Counts) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each record, after the words that say where it is."""
    with open_text(file, encoding) as text:
        for number, line in enumerate(lines_of(text, file), start=1):
            if line.isspace():
                skipped["blank"] = skipped.get("blank", 0) + 1
            else:
                where = f"Line {number:,} of {file}"
                yield where, _parse(line, where)


def _parse(line: str, where: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line)
        is_too_deep = line.count("{") + line.count("[") > DEEPEST_NESTING and _depth(record) > DEEPEST_NESTING
    except RecursionError:
        is_too_deep = True
    except ValueError:
        record, is_too_deep = None, False
    if is_too_deep:
        raise InputError(f"{where} nests over {DEEPEST_NESTING} levels deep. No real export does. Remove that line.")
    if not isinstance(record, dict):
        raise InputError(
            f"{where} is not one whole JSON object. The file is cut short, indented, or a single array. "
            "Write it with one object on each line."
        )
    return record


def _depth(record: object) -> int:
    level, depth = [record], 0
    while level := [value for value in level if isinstance(value, dict | list)]:
        level = [inner for value in level for inner in (value.values() if isinstance(value, dict) else value)]
        depth += 1
    return depth


def _cell(value: object, key: str, where: str) -> str:
    if isinstance(value, dict | list):
        raise InputError(
            f"{where} has a list or an object as its {key!r}. Ids, notes and labels are text or numbers. "
            "Name another key, or turn this one into text."
        )
    return "" if value is None else str(value)
