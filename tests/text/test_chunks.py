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


@given(st.lists(st.text("a \n\r", max_size=40), max_size=5))
def test_each_line_break_is_read_as_asked(texts):
    table = chunks.ChunkTable(echo, line_break=echo(";"))
    with_marks = [text.replace("\n", " ; ").replace("\r", " ; ") for text in texts]
    assert spelled_out(table, pa.array(texts, pa.string())) == expected(with_marks)


def test_chunks_of_every_length_are_told_apart():
    texts = ["x" * length + ending for length in range(40) for ending in ("", "a", "b", "é")]
    table = chunks.ChunkTable(echo)
    assert spelled_out(table, pa.array([*texts, " ".join(texts)])) == expected([*texts, " ".join(texts)])


def test_a_full_table_grows_or_starts_again(monkeypatch):
    monkeypatch.setattr(chunks, "_FIRST_CAPACITY", 2)
    monkeypatch.setattr(chunks, "_USUAL_CAPACITY", 8)
    table = chunks.ChunkTable(echo)
    # They share their head and their length, so only the full comparison tells them apart.
    batches = [[" ".join(f"all-of-one-long-head-{i:04}" for i in range(n, n + 20))] for n in range(0, 200, 15)]
    for texts in [*batches, ["x" * 5000]]:
        assert spelled_out(table, pa.array(texts)) == expected(texts)


def test_each_distinct_chunk_is_read_once():
    seen = []
    table = chunks.ChunkTable(lambda chunk: seen.append(chunk) or [])
    table.expand(pa.array(["a b a", "b c"]))
    table.expand(pa.array(["c a d"]))
    assert seen == ["a", "b", "c", "d"]
