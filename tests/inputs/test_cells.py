from datetime import date
from io import StringIO

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat import InputError
from notestat.inputs.dates import read_days
from notestat.inputs.tables.covariates import detect_covariate, read_covariate
from notestat.store.csv_tables import from_csv, to_csv

FORMS = [
    "%Y-%m-%d", "%Y-%m-%dT23:59:00-05:00", "%Y-%m-%d 08:00:00.000", "%Y/%m/%d", "%Y%m%d", "%m/%d/%Y", "%d/%m/%Y",
    "%d.%m.%Y", "%-m/%-d/%Y 3:05 PM", "%d-%b-%Y", "%d%b%Y", "%d%b%Y:10:00:00", "%B %d, %Y", "%A, %d %B %Y",
]  # fmt: skip


def numbers(*cells, decimal=None):
    column = pd.Series(cells, name="bmi")
    return (
        read_covariate(column, detect_covariate(column), "cohort.csv", decimal=decimal, date_order=None)
        .fillna(-1)
        .tolist()
    )


@given(st.lists(st.dates(date(1900, 1, 1), date(2210, 1, 1)), max_size=4), st.sampled_from(FORMS))
def test_the_usual_spellings_of_dates(days, form):
    days = [*days, date(2021, 3, 25)]
    found = read_days(pd.Series([*(day.strftime(form) for day in days), " ", "NULL", None]), "It", None)
    assert found.fillna(0).tolist() == [*(day.toordinal() for day in days), 0, 0, 0]


def test_a_day_and_month_that_could_be_swapped_need_the_flag():
    cells = pd.Series(["03/04/2021", "05/05/2021"])
    with pytest.raises(InputError, match=r"could be swapped.*--date-order"):
        read_days(cells, "It", None)
    assert read_days(cells, "It", "dmy")[0] == date(2021, 4, 3).toordinal()
    assert read_days(cells, "It", "mdy")[0] == date(2021, 3, 4).toordinal()


@pytest.mark.parametrize("cells", [["Secret 12"], ["2021-02-30"], ["44280"], ["25/03/2021", "03/25/2021"]])
def test_what_is_no_date_is_refused_by_its_shape(cells):
    with pytest.raises(InputError, match=r"not dates, shaped like '[a9 /-]+'\."):
        read_days(pd.Series(cells), "It", None)


@pytest.mark.parametrize(
    "cells",
    [("28.5", "1250", ""), ("28,5", "1.250", "NA"), (" 28.50", "1,250", "#N/A"), ("28,5", "1\u00a0250,0", ".")],
)
def test_the_usual_spellings_of_numbers(cells):
    assert numbers(*cells) == [28.5, 1250, -1]


def test_doubtful_numbers_are_refused():
    with pytest.raises(InputError, match="--decimal"):
        numbers("1,250", "3")
    assert numbers("1,250", "3", decimal="comma") == [1.25, 3]
    with pytest.raises(InputError, match="1 cell of another kind"):
        numbers("28.5", "31", ">60")


@given(st.lists(st.text("=+-@'\ta1 ,\"\n"), min_size=1))
def test_no_cell_that_we_write_is_a_formula_and_each_comes_back(cells):
    table = pd.DataFrame({"term": cells, "value": -1.5})
    written = to_csv(table)
    assert not pd.read_csv(StringIO(written), dtype=str).term.str.match(r"[=+\-@\t]", na=False).any()
    pd.testing.assert_frame_equal(from_csv(written), table)
