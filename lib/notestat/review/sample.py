"""Which mentions are reviewed.

Every mention has a `lot`, a number that is as good as random. A stratum is one concept's mentions of one assertion, and
those with its lowest lots are a simple random sample of it, however many are taken. `candidates` are the first few of
each stratum: a row has `item`, which names the mention, and `concept`, `assertion` and `lot`.
"""

import pandas as pd

STRATUM = ["concept", "assertion"]
AFFIRMED = "affirmed"


def draw(candidates: pd.DataFrame, size: int) -> pd.DataFrame:
    """Up to `size` mentions a concept, shuffled: half from the affirmed, and the rest evenly from its other assertions.

    A short stratum gives all it has. No other makes up for that, or its size would give the short one's away.
    """
    ranked = candidates.sort_values(["lot", "item"]).merge(_quotas(candidates, size), "left", STRATUM)
    is_drawn = ranked.groupby(STRATUM).cumcount() < ranked.quota
    return ranked[is_drawn].drop(columns="quota").sort_values("item", ignore_index=True)


def is_random_sample(candidates: pd.DataFrame, is_chosen: pd.Series) -> bool:
    """Whether no candidate was passed over for one of its stratum that has a higher lot."""
    ranked = candidates.assign(is_passed_over=~is_chosen).sort_values(["lot", "item"])
    follows_one_passed_over = ranked.groupby(STRATUM).is_passed_over.cumsum() > 0
    return bool((follows_one_passed_over == ranked.is_passed_over).all())


def _quotas(candidates: pd.DataFrame, size: int) -> pd.DataFrame:
    strata = candidates[STRATUM].drop_duplicates().sort_values(STRATUM, ignore_index=True)
    is_affirmed = strata.assertion == AFFIRMED
    has_both_halves = is_affirmed.groupby(strata.concept).transform("nunique") == 2
    half = ((size + is_affirmed) // 2).where(has_both_halves, size)

    within_half = strata.groupby([strata.concept, is_affirmed])
    n_strata = within_half.assertion.transform("size")
    gets_one_more = within_half.cumcount() < half % n_strata
    return strata.assign(quota=half // n_strata + gets_one_more)
