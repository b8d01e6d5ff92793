"""Assertions and sections beside medspaCy and negspacy: accuracy, speed, and the time for one very long sentence.

usage: assertions.py accuracy SHARED PEERS_PYTHON [held-out|development]
       assertions.py speed SHARED PEERS_PYTHON
       assertions.py length

PEERS_PYTHON is the Python of an environment with medspacy==1.3.1 and negspacy==1.0.4. Times are of one core.
Whoever changes the rules looks at the rows of the development half only.
"""

import hashlib
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import precision_recall_fscore_support

from notestat.text.assertions import Assertion, AssertionReader, CueRules
from notestat.text.sentences import split_sentences

HALVES = ["development", "held-out"]
FLAGS = [flag.name.lower() for flag in Assertion]
NOT_AFFIRMED = ["negated", "uncertain", "hypothetical", "family"]
N_TIMED_NOTES = 200
# For each of MTS-Dialog's kinds, the sections that count as right: ours, and medspaCy's.
KINDS = {
    "allergy": ("allergies", "allergies allergy"),
    "assessment": ("assessment", "observation_and_plan"),
    "cc": ("chief_complaint", "chief_complaint reason_for_examination"),
    "diagnosis": ("diagnosis", "diagnoses problem_list observation_and_plan"),
    "disposition": ("disposition", ""),
    "edcourse": ("hospital_course", "hospital_course"),
    "exam": ("physical_exam", "physical_exam neurological"),
    "fam/sochx": ("family_history social_history", "family_history social_history"),
    "genhx": ("present_illness", "history_of_present_illness"),
    "gynhx": ("gynecologic_history", ""),
    "imaging": ("imaging", "imaging labs_and_studies"),
    "immunizations": ("immunizations", ""),
    "labs": ("labs", "labs_and_studies"),
    "medications": ("medications", "medications"),
    "other_history": ("", ""),
    "pastmedicalhx": ("past_medical_history", "past_medical_history"),
    "pastsurgical": ("past_surgical_history", "past_medical_history"),
    "plan": ("plan", "observation_and_plan patient_instructions"),
    "procedures": ("procedure", ""),
    "ros": ("review_of_systems", ""),
}
# Each is repeated to make a note with no full stop.
RUNS = {
    "a denied list": "fever, chills or cough, ",
    "cues alone": "no possible history of mother if negative resolved ",
    "open brackets": "no ( ",
    "labels": "Family history: no Pain: ",
    "wrapped lines": "she denies any pain in the chest with no fever and is seen for\n",
    "one word": "a",
}


def half_of(document_id: str) -> str:
    """The half of a report or note. Both sets from MTSamples use it, so a note is in the same half of each."""
    return HALVES[hashlib.sha256(document_id.encode()).digest()[0] % 2]


def read_half(path: Path, id_column: str, half: str) -> pd.DataFrame:
    table = pd.read_csv(path, dtype={id_column: str}, keep_default_na=False)
    return table[table[id_column].map(half_of) == half].reset_index(drop=True)


def ask_peers(python: str, **job: list[Any]) -> dict[str, Any]:
    command = [python, str(Path(__file__).with_name("assertion_peers.py"))]
    job = {"mentions": [], "notes": [], "timed": []} | job
    return json.loads(
        subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True).stdout
    )


def our_flags(reader: AssertionReader, mentions: pd.DataFrame) -> pd.DataFrame:
    sentences = split_sentences(pa.array(mentions.text))
    note_starts = sentences.bounds[sentences.first_sentences[:-1]]
    starts = [len(row.text[: row.start].encode()) for row in mentions.itertuples()]
    ends = [len(row.text[: row.end].encode()) for row in mentions.itertuples()]
    flags = reader.read(sentences).of_spans(note_starts + starts, note_starts + ends).flags
    return pd.DataFrame({name: flags & flag != 0 for name, flag in zip(FLAGS, Assertion, strict=True)})


def our_headings(reader: AssertionReader, text: str) -> list[tuple[int, str]]:
    headings = reader.read(split_sentences(pa.array([text]))).headings()
    ends = [len(text.encode()[:end].decode()) for end in headings.ends]
    return [(end, reader.rules.sections[number]) for end, number in zip(ends, headings.sections, strict=True)]


def with_affirmed(flags: pd.DataFrame) -> pd.DataFrame:
    return flags.assign(affirmed=~flags[NOT_AFFIRMED].any(axis=1))


def print_scores(name: str, truth: pd.DataFrame, found: dict[str, pd.DataFrame]) -> None:
    print(f"\n{name}, {len(truth)} mentions: precision / recall / F1")
    for flag in truth:
        cells = []
        for system, flags in found.items():
            scores = precision_recall_fscore_support(truth[flag], flags[flag], average="binary", zero_division=0)
            cells.append(f"{system} " + " / ".join(f"{score:.3f}" for score in scores[:3]))
        print(f"  {flag} ({truth[flag].sum()}): " + "; ".join(cells))


def score_assertions(reader: AssertionReader, data: Path, python: str, half: str) -> None:
    e3c = read_half(data / "assertions/e3c.csv", "case_id", half)
    mtsamples = read_half(data / "assertions/mtsamples-model-labelled.csv", "note_id", half)
    e3c_truth = pd.DataFrame({"negated": e3c.negated == 1, "uncertain": e3c.modality == "hedged"})
    sets = {"E3C": (e3c, e3c_truth), "MTSamples, model-labelled": (mtsamples, with_affirmed(mtsamples[FLAGS] == 1))}
    for name, (mentions, truth) in sets.items():
        answers = ask_peers(python, mentions=mentions[["text", "start", "end"]].to_numpy().tolist())
        found = {"notestat": our_flags(reader, mentions)}
        found |= {peer: pd.DataFrame(flags, columns=FLAGS) for peer, flags in answers["flags"].items()}
        print_scores(name, truth, {system: with_affirmed(flags) for system, flags in found.items()})


def kind_before(text: str, body_start: int, headings: list[tuple[int, str]]) -> str | None:
    """The kind of the heading that only marks and spaces part from the body, if one was found."""
    kinds = [kind for end, kind in headings if end <= body_start and not any(map(str.isalpha, text[end:body_start]))]
    return kinds[-1] if kinds else None


def score_sections(reader: AssertionReader, data: Path, python: str, half: str) -> None:
    rows = read_half(data / "sections/mts-dialog.csv", "note_id", half)
    notes = read_half(data / "mtsamples/mtsamples_dedup.csv.gz", "note_id", half).set_index("note_id").text
    notes = notes[rows.note_id.unique()]
    # MTSamples has commas for its line breaks. medspaCy finds far more headings once those are put back.
    with_line_breaks = notes.str.replace(r",(?=[A-Z])|(?<=:),|(?<=: ),|(?<=:  ),", "\n", regex=True)
    found = {
        "notestat": [our_headings(reader, text) for text in notes],
        "medspaCy": ask_peers(python, notes=with_line_breaks.tolist())["headings"],
    }
    peer_has_kind = np.array([bool(KINDS[kind][1]) for kind in rows.section])
    print(f"\nMTS-Dialog, {len(rows)} sections, {peer_has_kind.sum()} of a kind that medspaCy has")
    for column, (system, headings) in enumerate(found.items()):
        of_note = dict(zip(notes.index, headings, strict=True))
        kinds = [kind_before(notes[row.note_id], row.start, of_note[row.note_id]) for row in rows.itertuples()]
        is_found = np.array([kind is not None for kind in kinds])
        is_right = np.array(
            [kind in KINDS[true][column].split() for kind, true in zip(kinds, rows.section, strict=True)]
        )
        print(
            f"  {system}: heading found {is_found.mean():.1%}; right kind {is_right.mean():.1%}, "
            f"and {is_right[peer_has_kind].mean():.1%} among medspaCy's kinds"
        )


def accuracy(shared: str, python: str, half: str = "held-out") -> None:
    reader = AssertionReader(CueRules.default())
    print(f"The {half} half")
    score_assertions(reader, Path(shared, "data"), python, half)
    score_sections(reader, Path(shared, "data"), python, half)


def our_seconds(reader: AssertionReader, texts: list[str], n_repeats: int) -> float:
    """The median time from Python's strings to every word's flags and section, once the kernels are loaded."""
    reader.read(split_sentences(pa.array(["No rash."]))).pieces()
    times = []
    for _ in range(n_repeats):
        start = time.process_time()
        reader.read(split_sentences(pa.array(texts))).pieces()
        times.append(time.process_time() - start)
    return float(np.median(times))


def speed(shared: str, python: str) -> None:
    notes = pd.read_csv(Path(shared, "data/mtsamples/mtsamples_dedup.csv.gz"))
    texts = notes.text.sample(N_TIMED_NOTES, random_state=0).tolist()
    n_words = sum(len(text.split()) for text in texts)
    ours = our_seconds(AssertionReader(CueRules.default()), texts, n_repeats=21)
    print(f"{len(texts)} notes, {n_words:,} words\n  notestat: {n_words / ours:,.0f} words a second")
    for peer, seconds in ask_peers(python, timed=texts)["seconds"].items():
        print(f"  {peer}: {n_words / seconds:,.0f} words a second; notestat is {seconds / ours:,.0f} times as fast")


def length() -> None:
    reader = AssertionReader(CueRules.default())
    for name, run in RUNS.items():
        short, long = (our_seconds(reader, ["Denies " + run * (size // len(run))], 3) for size in (10**6, 10**7))
        print(f"{name}: 1 MB in {short:.3f} s, 10 MB in {long:.3f} s, {long / short:.1f} times as long")


if __name__ == "__main__":
    parts: dict[str, Callable[..., None]] = {"accuracy": accuracy, "speed": speed, "length": length}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
