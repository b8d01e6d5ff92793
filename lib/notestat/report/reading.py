"""What summaries and reports say of the sections and assertions that were chosen. `reading` is `counts.reading`."""

from notestat.run_record import ReadingRecord

_NOT_AFFIRMED = "negated, uncertain, hypothetical or of the family"


def reading_facts(reading: ReadingRecord) -> list[tuple[str, str]]:
    """The summary's lines, each as a heading and a text."""
    facts = []
    if reading["sections"]:
        facts.append(("Sections", f"only {', '.join(reading['sections'])}"))
    if reading["skip_sections"]:
        facts.append(("Sections", f"all but {', '.join(reading['skip_sections'])}"))
    if reading["assertions"] == "mark":
        facts.append(("Marked", f"{reading['marked']:,} tokens, as no:, family:, hypothetical: or uncertain:"))
    if reading["assertions"] == "affirmed":
        facts.append(("Affirmed", f"no word counts that is {_NOT_AFFIRMED}"))
    if not reading["has_default_cues"]:
        facts.append(("Cues", "not the rules that come with this release"))
    return facts


def reading_methods(reading: ReadingRecord) -> list[str]:
    """The sentences for a methods paragraph."""
    rules = "notestat's rules for English" if reading["has_default_cues"] else "rules that were supplied to notestat"
    sentences = []
    if reading["sections"]:
        sentences.append(f"Only these sections of each note were used: {_quoted(reading['sections'])}.")
    if reading["skip_sections"]:
        sentences.append(f"These sections of each note were left out: {_quoted(reading['skip_sections'])}.")
    if sentences:
        sentences.append(f"Sections were found from their headings, by {rules}.")
    if reading["assertions"] != "ignore":
        fate = "left out"
        if reading["assertions"] == "mark":
            fate = "counted as other words, with the prefix no:, uncertain:, hypothetical: or family:"
        sentences.append(f"Words that were {_NOT_AFFIRMED} were {fate}.")
        sentences.append(f"They were found by {rules}, in the manner of ConText (Harkema et al., 2009).")
    return sentences


def _quoted(names: list[str]) -> str:
    return ", ".join(f"“{name.replace('_', ' ')}”" for name in names)
