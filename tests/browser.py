"""What a reader would find wrong with a page in Chromium: in a wide window, on a phone, and on paper."""

import re
import shutil
from contextlib import contextmanager

import pytest
from matplotlib.colors import to_hex, to_rgb
from playwright.sync_api import sync_playwright

from notestat.report.figures import COLOURS

# By name: the medium, and the width in CSS pixels. 700 is an A4 page within its margins.
VIEWS = {"wide": ("screen", 1280), "narrow": ("screen", 360), "printed": ("print", 700)}

# What reaches past the window, or past a box that hides it. On a phone, a table or a figure may scroll sideways.
_CUT_OFF = """(mayScroll) => {
  const found = [];
  const name = (element) => `${element.tagName} ${element.textContent.trim().slice(0, 40)}`;
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth) found.push("the page");
  for (const box of document.querySelectorAll("main *:not(svg *)")) {
    const overflow = getComputedStyle(box).overflowX;
    const isHiding = overflow !== "visible" && box.scrollWidth > box.clientWidth + 1;
    if (isHiding && !(mayScroll && overflow === "auto")) found.push(name(box));
  }
  for (const text of document.querySelectorAll("svg text")) {
    const [inner, outer] = [text, text.closest("svg")].map((element) => element.getBoundingClientRect());
    const beside = Math.max(outer.left - inner.left, inner.right - outer.right);
    const aboveOrBelow = Math.max(outer.top - inner.top, inner.bottom - outer.bottom);
    if (inner.width && Math.max(beside, aboveOrBelow) > 2) found.push(name(text));
  }
  return found;
}"""
_UNDESCRIBED = "svg:not([role=img][aria-label]), svg[aria-label=''], img:not([alt])"


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def faults_of(page, file):
    """`page` is a browser's tab."""
    faults = []
    page.goto(file.as_uri())
    for view, (medium, width) in VIEWS.items():
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=medium)
        if medium == "print":
            page.evaluate("dispatchEvent(new Event('beforeprint'))")
            faults += ["printed: a section stays folded"] * page.locator("details:not([open])").count()
        faults += [f"{view}: {name} is cut off" for name in page.evaluate(_CUT_OFF, view == "narrow")]
    faults += ["a figure has no text alternative"] * page.locator(_UNDESCRIBED).count()
    return faults + [f"{colour} is not one of Okabe and Ito's colours" for colour in _unsafe_colours(file.read_text())]


def _unsafe_colours(html):
    """The figures' colours, but for greys and those that colour-blind readers can tell apart."""
    used = set(re.findall(r"(?:fill|stroke): (#[0-9a-f]{6})", html))
    return sorted(colour for colour in used - set(map(to_hex, COLOURS)) if len(set(to_rgb(colour))) > 1)
