"""A report as files: its page, each figure as SVG and PNG, and each main table as CSV."""

from collections.abc import Iterator, Mapping

from notestat.report.contents import Report
from notestat.report.figures import as_png, as_svg, drawn
from notestat.report.pages import render
from notestat.store.csv_tables import for_spreadsheets
from notestat.store.run_json import FIGURES, REPORT, TABLES


def report_files(report: Report, links: Mapping[str, str] | None = None) -> Iterator[tuple[str, bytes]]:
    """Each file's name in the run folder, and its content. `links` are other reports' paths, by title."""
    svgs = {}
    for name, plot in report.figures.items():
        figure = drawn(plot)
        svgs[name] = as_svg(figure)
        yield f"{FIGURES}/{name}.svg", svgs[name].encode()
        yield f"{FIGURES}/{name}.png", as_png(figure)
    for name, table in report.tables.items():
        yield f"{TABLES}/{name}.csv", for_spreadsheets(table)
    page = render(report.template, figures=svgs, table_names=list(report.tables), links=links, **report.facts)
    yield REPORT, page.encode()
