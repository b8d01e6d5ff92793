import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat.text.markup import strip_markup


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


@pytest.mark.parametrize("text", ["BP <120, HR >60", "for <a few days>", "K <b or >c", "H&P; A&notes;", "<NAME> came"])
def test_what_clinicians_write_stays(text):
    assert strip_markup(text) == text


@given(st.lists(st.sampled_from(["<", ">", "p", " ", "&", ";", "#", "1", "{\\rtf1", "}", "{", "\\", "u", "'", "<p>"])))
def test_broken_markup_still_gives_unicode_text(pieces):
    assert strip_markup("word " + "".join(pieces)).encode().startswith(b"word ")
