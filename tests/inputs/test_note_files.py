"""Folders in which each text or XML file is a note."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat import InputError
from notestat.inputs.formats.xml_notes import read_xml_note
from tests.inputs.reading import read_notes, write_files

RECORD = '<?xml version="1.0"?>\n<r><TEXT><![CDATA[BP <130 & well]]></TEXT><TAGS><X text="a">label</X></TAGS></r>'
BOMB = '<!DOCTYPE r [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><r><TEXT>&b;</TEXT></r>'


@pytest.mark.parametrize(
    ("names", "given", "pattern"),
    [
        (["007_a.txt", "007_b.txt", "7_a.txt"], ".", "^([^_]+)_"),
        (["007_a.txt", "007_b.txt", "7_a.txt"], "*.txt", r"\d+"),
        (["007_a", "007_b", "7_a"], ".", "^([^/_]+)_"),
        (["a_1/x-007.txt", "a_2/x-007.txt", "b/x-7.txt"], ".", r"^x-(\d+)"),
        (["s/007/a.txt", "s/007/b.txt", "t/7/a.txt"], ".", r"/(\d+)/"),
    ],
)
def test_the_patient_in_a_files_name(tmp_path, names, given, pattern):
    write_files(tmp_path, dict.fromkeys(names, "\ufeffgout"))
    found = read_notes(tmp_path / given, patient_pattern=pattern)
    assert found.used("patient_id", "text") == [("007", "gout"), ("007", "gout"), ("7", "gout")]


def test_what_is_no_note_of_a_patient_is_counted(tmp_path):
    files = {"1_a.txt": "gout", "1_a.xml": RECORD, "1_b.pdf": "", "1_c.txt": b"\x92", "README.txt": "about"}
    found = read_notes(write_files(tmp_path, files), patient_pattern=r"^(\d+)_")
    assert found.cells("left_out") == [("",), ("not_text",), ("not_text",), ("damaged",), ("no_patient",)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (RECORD, "BP <130 & well"),
        ("\ufeff\r\n" + RECORD, "BP <130 & well"),
        (RECORD.encode("utf-16"), "BP <130 & well"),
        ("<?xml version='1.0' encoding='windows-1252'?><text>Ménière</text>".encode("cp1252"), "Ménière"),
        ("<n:r xmlns:n='x'><n:Text>in<b>sul</b>in<br/>by<PHI>Dr</PHI>Li</n:Text></n:r>", "insulin by Dr Li"),
        ("<ClinicalDocument><name>Li</name><text>a</text><s><text>b</text></s></ClinicalDocument>", "a b"),
        ("<html><head><title>Li</title></head><body><p>a</p><style>p</style><p>b</p></body></html>", "a b"),
        ('<!DOCTYPE r SYSTEM "absent.dtd"><r><TEXT>a&nbsp;b</TEXT></r>', "a&nbsp;b"),
    ],
)
def test_an_xml_note_is_its_text_element(tmp_path, content, words):
    found = read_notes(write_files(tmp_path, {"p/1.xml": content}))
    assert [(patient, text.split()) for patient, text in found.used("patient_id", "text")] == [("p", words.split())]
    assert not found.warnings


def test_another_element_and_several_records_in_a_file(tmp_path):
    write_files(tmp_path, {"p/1.xml": "<r><TEXT>x</TEXT><note>a</note><note>b</note></r>"})
    found = read_notes(tmp_path, {"text": "note"})
    assert found.used("text") == [("a\nb",)]
    assert "more than once: 1." in found.warnings[0]


def test_damaged_xml_is_counted_and_no_entity_is_expanded(tmp_path):
    (tmp_path / "other").write_text("SECRET")
    outside = f'<!DOCTYPE r [<!ENTITY a SYSTEM "{tmp_path}/other">]><r><TEXT>&a;</TEXT></r>'
    contents = [RECORD, RECORD[:-9], BOMB, outside, "<a>" * 100_000, ""]
    found = read_notes(write_files(tmp_path / "n", {f"p/{at}.xml": each for at, each in enumerate(contents)}))
    assert found.cells("text", "left_out") == [("BP <130 & well", "")] + [("", "damaged")] * 5


@pytest.mark.parametrize(
    ("files", "pattern", "message"),
    [
        ({"SECRET/1.xml": "<a>SECRET", "SECRET/2.xml": "<a>"}, None, "not well-formed XML.* 2 of 2 notes"),
        ({"SECRET/1.xml": BOMB}, None, "declares an XML entity"),
        ({"SECRET/1.xml": "<a>SECRET</a>"}, None, "--text-col"),
        ({"SECRET.xml": RECORD}, None, "--patient-pattern"),
        ({"SECRET.txt": "a"}, r"^(\d+)_", "finds a patient in the name of no note"),
        ({"p/1.txt": "a", "p/2.txt": b"\x92", "p/3.txt": b"\x92"}, None, "--encoding"),
    ],
)
def test_a_folder_that_is_wholly_wrong_is_refused(tmp_path, files, pattern, message):
    with pytest.raises(InputError, match=message) as caught:
        read_notes(write_files(tmp_path, files), patient_pattern=pattern)
    assert "SECRET" not in str(caught.value)


@given(st.lists(st.tuples(st.text("aé<&1", min_size=1), st.sampled_from(["PHI", "p", "td", "x:y"]), st.booleans())))
def test_every_word_within_the_element_is_kept(parts):
    body = ""
    for word, tag, is_cdata in parts:
        written = f"<![CDATA[{word}]]>" if is_cdata else word.replace("&", "&amp;").replace("<", "&lt;")
        body += f"<{tag}>{written}</{tag}>"
    note = read_xml_note(f"<r>before<TEXT>{body}</TEXT>after</r>".encode(), "text", "utf-8", "file")
    assert note.text.split() == [word for word, _, _ in parts]
