"""Random notes in random markup, and random rubbish. Each test has its seed."""

import html
import random
import re
import time
import tracemalloc

import pyarrow as pa
import pytest

from notestat.text.markup import read_note, strip_markup, strip_notes

# Among them are names of HTML's tags and of RTF's control words.
WORDS = ["no", "gout", "table", "head", "script", "par", "plain", "b", "cdata", "Ménière", "β", "HbA1c", "120"]
ASIDES = ["<never>", "<Insulin>", "<not checked>", "<a few days>", "<70", ">100", "H&P;", "{left}", "<?stroke>", "1]"]
BITS = [
    *"<>/!?-[]{}\\&;#'\"= \n_*",
    *["<p>", "</p>", "<a b=", "<br>", "<!--", "-->", "<![CDATA[", "]]>", "<style>", "</style>", "<?xml ", "<xml>"],
    *["<!ENTITY ", "<!doctype ", "&amp;", "&lt;", "&#", "&#xD800;", "word", "0", "99999999999", "é", "Ã", "\0", "😀"],
    *["{\\rtf1", "\\par ", "\\u", "\\uc", "\\u-", "\\ud83d", "\\'", "\\'e9", "\\bin", "{\\pict", "{\\fonttbl", "\\f1"],
    *["\\fcharset", "\\fcharset78", "\\ansicpg", "\\ansicpg932", "{\\*", "{\\footnote", "{\\stylesheet", "\\pard"],
    *["{\\field{\\*\\fldinst{", 'HYPERLINK "', "\\.br\\", "\\X", "\\XC3\\", "\\H\\", "\\E\\", "_x005F", "_x000D_"],
]


def words_of(text):
    return re.findall(r"\w+", text)


def as_html(rng, piece):
    written = rng.choice([piece, html.escape(piece), piece.encode("ascii", "xmlcharrefreplace").decode()])
    forms = ["<p>{}</p>", "{}<br>", "<td class='a>b' nowrap>{} ", "<B>{}</B> ", "<li>{}<!-- x <p> y -->\n", "{}&nbsp;"]
    forms += ["<style>p {{x: y}}</style>{} ", '<o:p>{}</o:p><img src="a.png">', "<small>{}</small>\t"]
    return rng.choice(forms).format(written)


def as_xml(rng, piece):
    written = rng.choice([html.escape(piece), f"<![CDATA[{piece}]]>"])
    forms = ["<line>{}</line>", '<x:item id="1">{}</x:item>', '{}<tag text="x"/>', "<?page n='1'?>{}<!-- x --> "]
    return rng.choice(forms).format(written)


def as_rtf(rng, piece):
    written = re.sub(r"[{}]", r"\\\g<0>", piece).replace("é", r"\'e9").replace("è", r"\u232?").replace("β", r"\u946?")
    forms = [r"@\par ", r"{\b @} ", r"\pard\fs20 @\line ", r"@\cell ", r"{\*\bkmkstart x}@\tab ", r"{\footnote @}"]
    forms += [r"@ {\pict\wmetafile8 01ab}", r'{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt @}} ', r"@ }\par ", "{@ "]
    return rng.choice(forms).replace("@", written)


@pytest.mark.parametrize(
    ("start", "write", "end"),
    [
        ("<div>", as_html, "</div>"),
        ('<?xml version="1.0"?>\n<note>', as_xml, "</note>"),
        (r"{\rtf1\ansi{\fonttbl{\f0\fcharset0 Arial;}}{\colortbl;\red0;}", as_rtf, "}"),
    ],
    ids=["HTML", "XML", "RTF"],
)
def test_the_words_of_a_note_are_all_that_is_left_of_it(start, write, end):
    rng = random.Random(15)
    for _ in range(1000):
        pieces = [" ".join(rng.choices(WORDS + ASIDES, k=rng.randint(1, 4))) for _ in range(rng.randint(1, 8))]
        note = start + "".join(write(rng, piece) for piece in pieces) + end
        assert words_of(strip_markup(note)) == words_of(" ".join(pieces)), note


def test_rubbish_gives_text_and_a_batch_gives_what_each_note_does():
    rng = random.Random(15)
    starts = ["word ", "word {\\rtf1 ", "word <p>"]
    notes = [rng.choice(starts) + "".join(rng.choices(BITS, k=rng.randint(1, 20))) for _ in range(3000)]
    each = [read_note(note) for note in notes]

    texts, counts = strip_notes(pa.array(notes))
    assert texts.to_pylist() == [plain.text for plain in each]
    assert all(plain.text.split()[0].startswith("word") for plain in each)
    assert counts.total() - counts["garbled"] == sum(plain.had_markup + len(plain.troubles) for plain in each)


REPEATED = [
    *[
        ("<p>", bit)
        for bit in ["<a ", '<a b="', "<a b='\" ", " ", "<!--", "<style>", "<![CDATA[", "<?a b=", "<small> "]
    ],
    *[("<p><a", " b=c"), ("<p><a", " "), ("<!ENTITY ", "a "), ("<p>", "<!ENTITY a '"), ("<p><", "a"), ("&", "amp;")],
    *[("{\\rtf1", bit) for bit in ["{", "}", "} ", "{\\rtf1}", "\\'e9", "{\\field{\\*\\fldinst{", "{\\pict\\bin9"]],
    *[("{\\rtf1{\\fonttbl", "\\f1\\fcharset0 "), ("{\\rtf1", "{\\info\\par"), ("{\\rtf1", "}\\par ")],
    *[("", bit) for bit in ["\\H\\a", "\\X0D\\", "\\X0D0D", "_x005F", "\\", "\\par "]],
]


@pytest.mark.parametrize(("start", "bit"), REPEATED)
def test_no_note_takes_long(start, bit):
    """At this size a quadratic step takes many seconds."""
    note = start + bit * (100_000 // len(bit))
    began = time.process_time()
    strip_markup(note)
    assert time.process_time() - began < 2


@pytest.mark.parametrize(("start", "bit"), [("{\\rtf1", "{"), ("<p><a", " b=c"), ('<p><a b="', "< ")])
def test_nesting_takes_little_memory(start, bit):
    note = start + bit * (30_000 // len(bit))
    tracemalloc.start()
    strip_markup(note)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 50 * len(note)
