"""The report in a real browser.

Set GAUSSRISK_REPORT to the path of a ``report.html`` to check that one, and not a made-up one.
"""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE, LAPTOP = {"width": 360, "height": 740}, {"width": 1440, "height": 900}

FAULTS = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const root = document.documentElement;
  const ids = all('[id]').map(element => element.id);
  return {
    'sideways scroll': root.scrollWidth > root.clientWidth ? [root.scrollWidth] : [],
    'broken image': all('img').filter(image => !image.naturalWidth).map(image => image.alt),
    'no alt text': all('img, svg[role=img]')
      .filter(image => !image.alt && !image.ariaLabel).map(image => image.tagName),
    'dead anchor': all('a[href^="#"], use').map(link => link.getAttribute('href'))
      .filter(target => !document.getElementById(decodeURIComponent(target.slice(1)))),
    'repeated id': ids.filter((id, index) => ids.indexOf(id) != index),
  };
}"""


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("chromium is not on the PATH")
    flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=flags)


@pytest.fixture(scope="module")
def report(request):
    named = os.environ.get("GAUSSRISK_REPORT")
    return Path(named).resolve() if named else request.getfixturevalue("built").html


def faults(browser, file, viewport):
    """Open a page with the network off, and map each kind of fault found to its cases."""
    errors, requests = [], []
    with browser.new_context(viewport=viewport, offline=True) as context:
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        found = page.evaluate(FAULTS)
        links = page.evaluate("[...document.links].map(link => link.href)")
    files = [Path(unquote(urlsplit(link).path)) for link in links if link.startswith("file:")]
    found["dead link"] = [path for path in files if not path.is_file()]
    found["console error"] = errors
    found["request"] = [url for url in requests if url != file.as_uri() and url[:5] != "data:"]
    return {kind: cases for kind, cases in found.items() if cases}


@pytest.mark.parametrize("viewport", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_the_report_has_no_fault(browser, report, viewport):
    assert faults(browser, report, viewport) == {}


def test_every_kind_of_fault_is_noticed(browser, tmp_path):
    page = tmp_path / "faulty.html"
    page.write_text(
        '<!doctype html><img src="absent.png"><a href="absent.csv" id="a">data</a>'
        '<a href="#absent" id="a">up</a><p style="width: 400px">wide</p>'
    )
    assert set(faults(browser, page, PHONE)) == {
        "sideways scroll",
        "broken image",
        "no alt text",
        "dead anchor",
        "repeated id",
        "dead link",
        "console error",
        "request",
    }


def test_no_line_starts_with_the_comma_after_a_formula(browser, built):
    with browser.new_context(viewport=LAPTOP, offline=True) as context:
        page = context.new_page()
        page.goto(built.html.as_uri())
        widths = page.evaluate("""() => {
          const formula = document.querySelector('p svg[aria-label^="a ="]').parentNode;
          const after = formula.nextSibling, comma = new Range();
          comma.setStart(after, after.data.indexOf(','));
          comma.setEnd(after, comma.startOffset + 1);
          return [...Array(200).keys()].filter(extra => {
            formula.parentNode.style.width = `${120 + extra}px`;
            return comma.getBoundingClientRect().left < formula.getClientRects()[0].right - 1;
          });
        }""")
    assert widths == []


def test_a_formula_sits_on_the_baseline(browser, built):
    with browser.new_context(viewport=LAPTOP, offline=True) as context:
        page = context.new_page()
        page.goto(built.html.as_uri())
        letter, baseline = page.evaluate("""() => {
          const formula = document.querySelector('p svg[aria-label^="y_"]');
          const strut = document.createElement('span');
          strut.style.display = 'inline-block';
          formula.after(strut);
          const origin = formula.querySelector('use').getScreenCTM();
          return [origin.f, strut.getBoundingClientRect().bottom];
        }""")
    assert letter == pytest.approx(baseline, abs=0.5)
