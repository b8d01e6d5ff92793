import pytest

from notestat.errors import RunError
from notestat.text import stemming

WORDS = ["diabetes", "universidades", "häuser", "continuellement", "больницы", "interval", "organic", "emergency"]


@pytest.fixture
def installed(monkeypatch):
    def pretend(**versions):
        stemming._installed_package.cache_clear()
        monkeypatch.setattr(stemming, "version_of", versions.get)

    yield pretend
    stemming._installed_package.cache_clear()


def test_both_packages_give_the_same_stems_in_every_language(installed):
    compiled = pytest.importorskip("Stemmer")
    assert tuple(compiled.algorithms()) == stemming.LANGUAGES
    installed(PyStemmer="3.0.0", snowballstemmer="2.2.0")
    for language in stemming.LANGUAGES:
        stem = stemming.stemmer_for(language)
        assert type(stem.__self__).__module__.startswith("snowballstemmer")
        assert list(map(stem, WORDS)) == compiled.Stemmer(language).stemWords(WORDS)


def test_without_pystemmer_the_stems_are_still_those_of_snowball_2(installed):
    installed(snowballstemmer="2.2.0")
    assert list(map(stemming.stemmer_for("english"), ["diabetes", "interval", "organic"])) == [
        "diabet",
        "interv",
        "organ",
    ]


def test_snowball_3_is_refused(installed):
    installed(PyStemmer="3.0.0", snowballstemmer="3.0.1")
    with pytest.raises(RunError, match="Other versions give other stems"):
        stemming.stemmer_for("english")
