import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from notestat.text import chunks


def spelled_out(table, texts):
    runs = table.expand(texts)
    return ["".join(map(chr, runs.values[a:b])) for a, b in zip(runs.offsets, runs.offsets[1:], strict=False)]


def echo(chunk):
    return [ord(character) for character in f"<{chunk}>"]


def expected(texts):
    return ["".join(f"<{chunk}>" for chunk in text.split()) for text in texts]


@given(st.lists(st.lists(st.text("ab é\n", max_size=40), max_size=5), max_size=4))
def test_chunks_are_pythons_split(batches):
    table = chunks.ChunkTable(echo)
    for texts in batches:
        assert spelled_out(table, pa.array(["sliced off", *texts])[1:]) == expected(texts)


def test_a_full_table_grows_or_starts_again(monkeypatch):
    monkeypatch.setattr(chunks, "_FIRST_CAPACITY", 2)
    monkeypatch.setattr(chunks, "_USUAL_CAPACITY", 8)
    table = chunks.ChunkTable(echo)
    # They share their last eight bytes and their length, so only the full comparison tells them apart.
    batches = [[" ".join(f"{i:04}-same-tail" for i in range(n, n + 20))] for n in range(0, 200, 15)] + [["x" * 5000]]
    for texts in batches:
        assert spelled_out(table, pa.array(texts)) == expected(texts)


def test_each_distinct_chunk_is_read_once():
    seen = []
    table = chunks.ChunkTable(lambda chunk: seen.append(chunk) or [])
    table.expand(pa.array(["a b a", "b c"]))
    table.expand(pa.array(["c a d"]))
    assert seen == ["a", "b", "c", "d"]
