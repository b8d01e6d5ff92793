import pyarrow as pa
import pyarrow.compute as pc
from hypothesis import given
from hypothesis import strategies as st

from notestat.text import markup
from notestat.text.screening import NOT_ASCII, have_any, replace_where

texts = st.lists(st.lists(st.sampled_from(["TyP", "e", "t", "ype", " ", "é", "&", "2", "x" * 70])).map("".join))


@given(texts)
def test_no_text_with_a_sign_is_passed_over_and_few_others_are_kept(texts):
    ended = [f"{text}...." for text in texts]
    found = have_any(pa.array(["first", *ended, "last"], pa.string())[1:], ["type", "&", NOT_ASCII])
    assert list(found[:-1]) == ["type" in text.lower() or "&" in text or not text.isascii() for text in texts]


@given(texts)
def test_replacing_gives_what_arrow_gives(texts):
    texts = pa.array(texts, pa.string())
    assert replace_where(texts, ["type"], r"(?i)type (\d)", r"\1") == pc.replace_substring_regex(
        texts, r"(?i)type (\d)", r"\1"
    )


@given(st.from_regex(markup._SIGN_OF_TROUBLE, fullmatch=True))
def test_every_sign_of_markup_passes_the_screen(text):
    assert have_any(pa.array([text, "last"]), markup._SCREEN)[0]
