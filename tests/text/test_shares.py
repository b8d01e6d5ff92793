import pytest

from notestat.text.shares import Rates


def test_few_notes_are_all_drawn():
    assert Rates.for_group(n_bytes=4e6, n_patients=5000, largest_share=0.001, n_groups=2) == Rates(1, 1)


@pytest.mark.parametrize("n_bytes", [1e9, 1e12])
def test_the_sample_does_not_grow_with_the_notes(n_bytes):
    n_patients = int(n_bytes / 1e5)
    rates = Rates.for_group(n_bytes=n_bytes, n_patients=n_patients, largest_share=20 / n_patients, n_groups=1)
    assert rates.text * n_bytes == pytest.approx(10e6)
    assert rates.patients * n_bytes == pytest.approx(60e6)


def test_a_very_large_record_is_always_drawn_but_thinned():
    rates = Rates.for_group(n_bytes=1e9, n_patients=10_000, largest_share=0.5, n_groups=1)
    assert rates == Rates(patients=1, text=pytest.approx(0.01))
