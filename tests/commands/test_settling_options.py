"""The flags that `inspect` adds to the next command."""

import pandas as pd
import pytest

from notestat.commands.inspect import InspectSettings, settling_options
from notestat.pipeline.notes import open_notes_of


@pytest.mark.parametrize(
    ("columns", "troubles", "options"),
    [
        (["LETTER_ID", "LINE"], {"rtf_incomplete": 9}, {"note_col": "LETTER_ID"}),
        (["LETTER_ID", "LINE"], {}, {}),
        (["LINE", "LETTER_ID"], {"rtf_incomplete": 9}, {}),
        ([], {"doubtful_backslashes": 2}, {"backslashes": "text"}),
        ([], {"doubtful_backslashes": 6}, {"backslashes": "escapes"}),
        ([], {"doubtful_backslashes": 2, "escaped_breaks": 1}, {"backslashes": "escapes"}),
    ],
)
def test_a_flag_is_proposed_only_for_a_trouble_that_was_found(columns, troubles, options):
    notes = pd.DataFrame([dict.fromkeys(["text", "patient_id", *columns], "1")])
    table = open_notes_of(InspectSettings(notes=notes))
    assert settling_options(table, {"notes": {"read": 10}, "text": troubles}) == options
