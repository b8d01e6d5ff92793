"""Damaged files of every kind that we parse. Each is read or refused, and none ends in another exception."""

import copy
import json
import os
import random
from contextlib import suppress

import pytest

from notestat import InputError
from tests.inputs.reading import read_diagnoses, read_notes
from tests.inputs.test_fhir import VISIT, bundle, condition, deletion, document, report, updated
from tests.inputs.test_note_files import BOMB, RECORD

N_TRIES = int(os.environ.get("NOTESTAT_FUZZ_TRIES", "150"))
SPLINTERS = [*(bytes([byte]) for byte in b'"\\{}[]<>&,:\t\n\r\0\xff'), b"\\ud83d", b"1e999", b"null", b"]]>", b""]
VALUES = [
    None,
    0,
    True,
    "",
    "x",
    "\ud83d",
    "/",
    "9" * 400,
    "text/plain; charset=\0",
    [],
    [None],
    [[]],
    ["x"],
    {},
    {"a": 1},
]
RESOURCES = [
    document("1", meta={"versionId": "1"}, relatesTo=[{"code": "replaces", "target": {"reference": "x"}}]),
    document("1", context={"period": {"start": "2020"}, "encounter": [{"reference": "Encounter/e"}]}),
    report("2", "gout", code={"coding": [{"display": "x"}]}, **updated("2020-01-01T00:00:00Z")),
    condition("3", encounter={"reference": "Encounter/e"}),
    {"resourceType": "Encounter", "id": "e", "period": {"start": "2020"}},
]
EXPORT = bundle(*VISIT["entry"], deletion("Patient/z"), *({"resource": resource} for resource in RESOURCES))


def damaged_bytes(content, draw):
    for _ in range(draw.randint(1, 3)):
        at = draw.randrange(len(content) + 1)
        content = content[:at] + draw.choice(SPLINTERS) + content[at + draw.choice([0, 1, 5, 10**6]) :]
    return content


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from containers(inner)


@pytest.mark.parametrize(
    ("name", "content", "quoting"),
    [
        ("b.json", json.dumps(EXPORT, indent=1), "doubled"),
        ("b.ndjson", "\n".join(map(json.dumps, RESOURCES)), "doubled"),
        ("p/1.xml", RECORD, "doubled"),
        ("p/1.xml", '<?xml version="1.0" encoding="utf-8"?>' + BOMB, "doubled"),
        ("n.csv", 'patient_id,text\n1,"a \\"b\\"\nc"\n2,d\\\n', "backslash"),
        ("n.tsv", 'patient_id\ttext\n1\t"a\n2\tb"\n', "none"),
    ],
    ids=["bundle", "ndjson", "xml", "entities", "backslash", "unquoted"],
)
def test_damaged_bytes(tmp_path, name, content, quoting):
    draw = random.Random(0)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    n_refused = 0
    for _ in range(N_TRIES):
        (tmp_path / name).write_bytes(damaged_bytes(content.encode(), draw))
        try:
            read_notes(tmp_path, quoting=quoting)
        except InputError:
            n_refused += 1
    assert n_refused


def test_fhir_elements_of_the_wrong_form(tmp_path):
    draw = random.Random(0)
    n_rows = []
    for _ in range(N_TRIES):
        export = copy.deepcopy(EXPORT)
        container = draw.choice(list(containers(export)))
        key = draw.choice(list(container) if isinstance(container, dict) else range(len(container)))
        container[key] = draw.choice(VALUES)
        (tmp_path / "b.json").write_text(json.dumps(export, indent=draw.choice([None, 1])))
        with suppress(InputError):
            read_diagnoses(tmp_path)
        with suppress(InputError):
            n_rows.append(len(read_notes(tmp_path).rows))
    assert max(n_rows) == 6
