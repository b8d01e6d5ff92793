"""medspaCy and negspacy with their default rules, for assertions.py. It runs in their environment, not in ours.

It reads a job as JSON on standard input, and writes the answers as JSON.
"""

import json
import sys
import time

import medspacy
import spacy
from loguru import logger
from negspacy.negation import Negex  # noqa: F401 - the import registers the pipe
from negspacy.termsets import termset

FLAGS = ["negated", "uncertain", "hypothetical", "historical", "family"]


def load_peers() -> dict[str, spacy.Language]:
    context = medspacy.load(medspacy_enable=["medspacy_pyrush", "medspacy_context"])
    context.add_pipe("medspacy_sectionizer")
    negex = spacy.blank("en")
    negex.add_pipe("sentencizer")
    negex.add_pipe("negex", config={"neg_termset": termset("en_clinical").get_patterns()})
    return {"medspaCy": context, "negspacy": negex}


def flags_of(nlp: spacy.Language, text: str, start: int, end: int) -> list[bool]:
    doc = nlp.make_doc(text)
    doc.ents = [doc.char_span(start, end, label="MENTION", alignment_mode="expand")]
    (mention,) = nlp(doc).ents
    if nlp.has_pipe("negex"):
        return [mention._.negex, False, False, False, False]
    return [getattr(mention._, f"is_{flag}") for flag in FLAGS]


def headings_of(nlp: spacy.Language, text: str) -> list[tuple[int, str]]:
    """Where each heading ends, and its kind."""
    doc = nlp(text)
    titled = [section for section in doc._.sections if section.title_end > section.title_start]
    return [(doc[section.title_start : section.title_end].end_char, section.category) for section in titled]


def seconds_for(nlp: spacy.Language, texts: list[str]) -> float:
    """They are given no mention to judge, which spares them some work."""
    nlp(texts[0])
    start = time.process_time()
    for _ in nlp.pipe(texts):
        pass
    return time.process_time() - start


def main() -> None:
    logger.remove()
    job = json.load(sys.stdin)
    peers = load_peers()
    answers = {
        "flags": {name: [flags_of(nlp, *mention) for mention in job["mentions"]] for name, nlp in peers.items()},
        "headings": [headings_of(peers["medspaCy"], text) for text in job["notes"]],
        "seconds": {name: seconds_for(nlp, job["timed"]) for name, nlp in peers.items() if job["timed"]},
    }
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
