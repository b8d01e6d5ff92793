"""Make the manual's pictures again, by running its own examples. This needs chromium.

usage: python -m scripts.pictures        (`make pictures`)
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from scripts.examples import ROOT, TUTORIAL, follow

PICTURES = ROOT / "docs/pictures"
PAGES = [ROOT / "README.md", TUTORIAL, ROOT / "docs/how-to/find-patients.md", ROOT / "docs/how-to/study-terms.md"]
# By picture: a figure that the examples write.
FIGURES = {
    "volcano": "runs/pmi/figures/volcano.png",
    "anchor": "runs/pmi/figures/anchor.png",
    "roc": "runs/model/figures/roc.png",
    "forest": "runs/rates/figures/forest.png",
}
# By picture: a page, the text from which it is shown, and how many pixels of it.
SCREENSHOTS = {
    "pmi-report": ("runs/pmi/report.html", "notestat pmi", 540),
    "rates-report": ("runs/example/report.html", "Ratios", 900),
    "review": ("runs/sample/private/review.html", "notestat review", 470),
}
_WINDOW_WIDTH = 960
_FIGURE_SCALE = 0.4  # from 300 dpi to a screen's size
_N_COLOURS = 64


def take_pictures(folder: Path) -> None:
    """`folder` is where the PAGES' examples have run."""
    PICTURES.mkdir(exist_ok=True)
    for name, file in FIGURES.items():
        figure = Image.open(folder / file)
        _save(figure.resize((round(figure.width * _FIGURE_SCALE), round(figure.height * _FIGURE_SCALE))), name)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (file, start, height) in SCREENSHOTS.items():
            page = browser.new_page(viewport={"width": _WINDOW_WIDTH, "height": height}, offline=True)
            page.goto((folder / file).as_uri())
            if name == "review":
                page.keyboard.type("Reviewer 1\n")
            page.get_by_text(start, exact=True).first.evaluate("(element) => element.scrollIntoView()")
            page.evaluate("scrollBy(0, -12)")
            _save(Image.open(io.BytesIO(page.screenshot())), name)


def _save(picture: Image.Image, name: str) -> None:
    """With few colours, which keeps the repository small."""
    small = picture.convert("RGB").quantize(_N_COLOURS, method=Image.Quantize.MAXCOVERAGE)
    small.save(PICTURES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for manual_page in PAGES:
            follow(manual_page, Path(temporary))
        take_pictures(Path(temporary))
