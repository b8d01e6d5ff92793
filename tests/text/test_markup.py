import pyarrow as pa
import pytest

from notestat.text import rtf
from notestat.text.markup import read_note, strip_markup, strip_notes

FONTS = r"{\rtf1\ansi{\fonttbl{\f0\fcharset0 Calibri;}}"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<p>no</p><p>pain</p>", "no pain"),
        ("<td>left<td>knee", "left knee"),
        ("dia<B>betes</B>", "diabetes"),
        ('<div style="a>b" class=x nowrap>cough</div>', "cough"),
        ("<style>p {color: red}</style><script>alert(1)</script><!-- hidden -->cough", "cough"),
        ("<p>cough<o:p></o:p></p>", "cough"),
        ("M&eacute;ni&#232;re&nbsp;disease", "Ménière disease"),
        ("&lt;p&gt;cough&lt;/p&gt;", "cough"),
        ("<p>BP <120 and >80</p>", "BP <120 and >80"),
        (r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\b no\b0  pain\par M\'e9ni\u232?re}", "no pain Ménière"),
        (r"seen {\rtf1 first} then {\rtf1 addendum}", "seen first then addendum"),
    ],
)
def test_markup_never_becomes_words(text, words):
    assert " ".join(strip_markup(text).split()) == words


@pytest.mark.parametrize(
    "text",
    [
        "BP <120, HR >60",
        "for <a few days>",
        "K <b or >c",
        "H&P; A&notes;",
        "<NAME> came",
        "Effusion: <small>",
        "<?pneumonia> <!urgent>",
        r"no M\R\G, no F\C\N\V, seen by E\N\T, s\p CABG",
        r"saved in C:\plain\par",
        "scan_x1024_left",
        "São Paulo, IRMÃ, château, naïve, 5 µg, 37 °C, doesn’t",
    ],
)
def test_what_clinicians_write_stays(text):
    assert strip_markup(text) == text
    assert not strip_notes(pa.array([text]))[1]


@pytest.mark.parametrize(
    ("text", "words", "troubles"),
    [
        ("Avoid <codeine><BR/>Pets: <not selected>", "Avoid <codeine> Pets: <not selected>", "bracketed_words"),
        ("<p>Site: <head></p>Grip <strong><br>", "Site: <head> Grip <strong>", "bracketed_words"),
        ("<p><pain score=7> <dose:high></p>", "<pain score=7> <dose:high>", "bracketed_words"),
        ("<p><?sepsis, HR >100</p>", "<?sepsis, HR >100", ""),
        ("<table>\n<tr><td><strong>cut short", "cut short", ""),
        ('<p title="BP <120">calm<x-y z="1">', "calm", ""),
        ("<note><plan>rest</plan><sign/></note>", "rest", ""),
        ('<?xml version="1.0"?><script>statin</script>', "statin", ""),
        ("<xml><text>gout</text></xml>", "gout", ""),
        ("<xml><w:View>Normal</w:View></xml><![if !vml]><p>gout<![endif]>", "gout", ""),
        ("<p>gout <!-- and more", "gout <!-- and more", "unclosed_markup"),
        ("<p>new <script> for statin</p>", "new <script> for statin", "unclosed_markup bracketed_words"),
        ("&lt;p&gt;no&amp;nbsp;gout", "no gout", ""),
        ("<n><![CDATA[K <3, <lithium> <!-- held, Na >150]]></n>", "K <3, <lithium> <!-- held, Na >150", "cdata"),
        ("<![CDATA[hyper]]><![CDATA[tension]]>", "hypertension", "cdata"),
        ("<n><![CDATA[<p>no&nbsp;gout</p>]]></n>", "no gout", "cdata"),
        ("<![CDATA[cut short", "cut short", "unclosed_markup"),
        ('<!DOCTYPE n [<!ENTITY a "&b;&b;"><!ENTITY b SYSTEM "b.txt">]><n>gout &a;</n>', "]> gout &a;", ""),
        ("gout_x000D_no_x000a_rash_x005F_x000D_ok_x0009_", "gout no rash ok", "excel_escapes"),
        (r"Liver\.br\no mass\.sp 2\\.in+4\\H\B\N\ile\X0D0A\rest", "Liver no mass Bile rest", "hl7_escapes"),
        (r"A \T\ E, 10\S\9, caf\XE9\ caf\XC3\\XA9\ ", "A & E, 10^9, café café", "hl7_escapes"),
        (r"{\E\rtf1 no\E\par gout}", "no gout", "hl7_escapes"),
        (r"doesn\u2019t, can\'t \ud83d\ude00", "doesn’t, can't 😀", "character_escapes"),
        (r"{\rtf1\ansicpg0 caf\'e9 won\'92t}", "café won’t", "rtf_code_page"),
        (r"{\rtf1\ansicpg99999 caf\'e9}", "café", "rtf_code_page"),
        (r"{\rtf1\ansicpg1251{\fonttbl{\f0\fcharset1 A;}}\f0 \'e4\'e0}", "да", ""),
        (r"{\rtf1{\fonttbl{\f0 A;}{\f1\fcharset161 B;}{\f2\fcharset78 C;}}\f0\'e9 \f1\'e2 \f2\'e9}", "é β é", ""),
        (r"{\rtf1\pc caf\'82}", "café", ""),
        (FONTS + r"calm }\par\fs24 no }} gout\par} signed", "calm } no }} gout signed", "rtf_stray_brace"),
        (FONTS + r"calm } gout} " + FONTS + "later}", "calm } gout later", "rtf_stray_brace"),
        (FONTS + r"calm} s\p {template}", r"calm s\p {template}", ""),
        (FONTS + r"Hb \u8804100 today}", "Hb ≤100 today", "rtf_malformed"),
        (FONTS + r"a\uc b \uc99\u233?tat \u-99999 c}", "ab état c", "rtf_malformed"),
        (r"{\rtf1{\fonttbl{\f0 A;}\pard no gout\par}", "no gout", "rtf_malformed"),
        (FONTS + r"{\pict\bin3 }{x}gout {\pict\bin ab}rash}", "gout rash", "rtf_malformed"),
        (FONTS + "{" * 5000 + "deep" + "}" * 5000 + " gout}", "deep gout", "rtf_malformed"),
        (FONTS + r"cut at caf\'e9", "cut at café", "rtf_incomplete"),
        (r"\pard\fs20 no \b gout\b0\par}", "no gout }", "rtf_incomplete"),
        (FONTS + r"a{\footnote b}c{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt d}}{\shprslt d}}e}", "a b c d e", ""),
        (FONTS + r"left\cell knee\row hyper\-tension}", "left knee hypertension", ""),
        (FONTS + r'{\field{\*\fldinst{HYPERLINK "http://a.b"}}{\fldrslt{\ul the leaflet}}}}', "the leaflet", ""),
    ],
    ids=lambda value: value[:40],
)
def test_what_an_export_did_is_undone_and_named(text, words, troubles):
    plain = read_note(text)
    assert " ".join(plain.text.split()) == words
    assert plain.troubles == set(troubles.split())


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "mac_roman", "cp437", "cp850", "ascii"])
def test_text_that_was_read_in_the_wrong_encoding_is_counted_and_kept(encoding):
    garbled = "He won’t eat".encode().decode(encoding, "replace")
    texts, counts = strip_notes(pa.array([garbled, "He won’t eat"]))
    assert texts.to_pylist() == [garbled, "He won’t eat"]
    assert counts == {"garbled": 1}


def test_a_note_that_the_rtf_library_refuses_keeps_its_words(monkeypatch):
    def refuse(document, errors):
        raise ValueError(document)

    monkeypatch.setattr(rtf, "rtf_to_text", refuse)
    texts, counts = strip_notes(pa.array([r"{\rtf1\b no\b0  gout\par}", "calm"]))
    assert [text.split() for text in texts.to_pylist()] == [["no", "gout"], ["calm"]]
    assert counts == {"markup": 1, "rtf_malformed": 1}
