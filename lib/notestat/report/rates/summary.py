"""What `rates` prints."""

from notestat.report import text
from notestat.report.mentions import findings as mention_words
from notestat.report.rates import tables
from notestat.report.rates.findings import Findings, Tables, short
from notestat.report.rates.record import RatesRecord
from notestat.report.review.summary import review_lines

_MAX_ROWS = 40
_MAX_UNMATCHED = 30


def rates_summary(record: RatesRecord, folder: str, stored: Tables) -> str:
    findings = Findings(record, stored)
    remarks = [
        *findings.footnotes(),
        findings.copies_in_words(),
        *mention_words.unmatched_in_words(stored["unmatched"], _MAX_UNMATCHED),
    ]
    return text.paragraphs(
        _result_lines(findings),
        _head(findings),
        text.warning_lines(record),
        text.wrapped(filter(None, remarks)),
        review_lines(record, folder, stored.get("ppv")),
        text.file_lines(record, folder),
    )


def _head(findings: Findings) -> list[str]:
    record = findings.record
    lines = [
        f"Rates of {mention_words.list_in_words(record['mentions'])}, by {findings.by}",
        *text.count_lines(record["counts"]),
        f"  Clusters  {findings.clusters_in_words()}",
    ]
    if findings.is_adjusted:
        covariates = [f"{name} ({kind})" for name, kind in record["model"]["covariates"].items()]
        lines.append(f"  Adjusted  for {', '.join(covariates)}")
    return lines


def _result_lines(findings: Findings) -> list[str]:
    concepts = findings.leading(max(1, _MAX_ROWS // len(findings.groups)))
    ratios = ["crude", "adjusted"][: len(findings.fits)]
    rows = [["concept", findings.by, "patients (%)", findings.rate_words, *ratios, "q"]]
    for concept, group, patients, rate, *others in tables.table_two(findings, concepts).to_numpy():
        name = short(concept) if group == findings.groups[0] else ""
        *ratio_cells, _, q_value = others[len(ratios) - 1 :]
        rows.append([name, short(group), patients, rate.partition(" ")[0], *ratio_cells, q_value])
    lines = [
        findings.headline(),
        f"Patients with a mention, crude rates, and {findings.measure}s with their 95% intervals",
        *text.table(rows, n_left=2),
    ]
    if n_more := len(findings.concepts) - len(concepts):
        lines.append(f"  These have the smallest p-values. ratios.parquet has the other {n_more:,} concepts.")
    return lines
