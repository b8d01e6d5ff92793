"""Sphinx's settings for `make docs`. The pages are plain Markdown, and the site loads nothing from the network."""

import re

from notestat.versions import VERSION

project = "notestat"
release = VERSION
html_title = f"notestat {VERSION}"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_show_search_summary = False  # a browser will not fetch them where the site is opened as files
extensions = ["myst_parser"]
myst_heading_anchors = 4
smartquotes = False  # they would turn --out into a dash


def add_navigation(_app, page, source):
    """Make the sidebar from the links under each heading of index.md, which can so stay plain Markdown."""
    if page != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        heading = section.splitlines()[0]
        pages = "\n".join(re.findall(r"\]\(([\w/-]+)\.md\)", section))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{pages}\n```\n"


def setup(app):
    app.connect("source-read", add_navigation)
