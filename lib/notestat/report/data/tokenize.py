"""What `tokenize` records and prints."""

from notestat.report.text import count_lines, file_lines, paragraphs, tokenizer_in_words, warning_lines
from notestat.run_record import RunCounts, RunRecord


class TokenizeRecord(RunRecord):
    counts: RunCounts


def tokenize_summary(record: TokenizeRecord, folder: str) -> str:
    head = f"Tokens: {tokenizer_in_words(record['settings'], record['counts'])}"
    return paragraphs([head, *count_lines(record["counts"])], warning_lines(record), file_lines(record, folder))
