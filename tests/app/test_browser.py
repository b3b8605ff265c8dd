"""`gaussrisk app` in Chromium, and the main path of each page in Firefox."""

import io
import os
import re
import shutil
import socket
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

import gaussrisk as gr
from gaussrisk.app import plan, plane
from gaussrisk.app.uploads import MAX_UPLOAD_MB
from gaussrisk.cli import main

pytestmark = pytest.mark.slow

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE, LAPTOP = {"width": 375, "height": 700}, {"width": 1280, "height": 800}
TIMEOUT = 90  # seconds; a pass never waits for it
LDA = "?classifier=lda&metric=error&target=0.19"
SLOW = "?classifier=svm-rbf&metric=auc&target=0.76"
MARKUP = "<img src=x onerror=alert(1)>"

LAYOUT_PROBLEMS = """() => {
  const seen = query => [...document.querySelectorAll(query)].filter(e => e.checkVisibility());
  document.querySelectorAll('details').forEach(details => details.open = true);
  const root = document.documentElement;
  const ids = [...document.querySelectorAll('[id]')].map(element => element.id);
  return Object.entries({
    'sideways scroll': root.scrollWidth > root.clientWidth ? [root.scrollWidth] : [],
    'no alt text': seen('main img').filter(image => image.alt.length < 40).map(image => image.alt),
    'no label': seen('input, select').filter(e => !e.labels[0] && !e.ariaLabel).map(e => e.name),
    'repeated id': ids.filter((id, index) => ids.indexOf(id) != index),
  }).filter(([kind, cases]) => cases.length);
}"""


def until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("chromium is not on the PATH")
    flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    expect.set_options(timeout=1000 * TIMEOUT)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=flags)
    expect.set_options(timeout=None)


@pytest.fixture
def visit(browser, server):
    """Open a page as a new visitor. None may log an error, or ask anything of another origin."""
    contexts, problems = [], []

    def visit(address="", viewport=LAPTOP):
        contexts.append(
            browser.new_context(
                viewport=viewport, permissions=["clipboard-read", "clipboard-write"]
            )
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(1000 * TIMEOUT)
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        ours = (server.address, "data:")
        page.on("request", lambda sent: sent.url.startswith(ours) or problems.append(sent.url))
        page.goto(server.address + address.removeprefix(server.address))
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


def shown(page, selector):
    return page.locator(selector).filter(visible=True)


def field(page, label):
    return (
        page.get_by_label(label, exact=True)
        .filter(visible=True)
        .and_(page.locator("input, select"))
    )


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def upload(page, content, name="assay.csv"):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    field(page, "Table").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def ranked(page, frame, name="assay.csv"):
    """Upload a table, and rank LDA alone on it."""
    shown(page, "summary").get_by_text("Classifiers").click()
    for other in ("QDA", "Nearest mean", "Perceptron", "Linear SVM", "RBF SVM"):
        field(page, other).uncheck()
    upload(page, frame, name)
    field(page, "Label").select_option("status")
    return page


def lda_needs(p):
    classes = gr.GaussianClasses.spherical(p, auc=0.8, prevalence=0.2)
    return f"{gr.samples_needed(classes, 'lda', target=0.19).n} cases"


def test_it_opens_on_the_example_which_the_server_has_answered(visit):
    page = visit()
    classes = gr.GaussianClasses.spherical(10, auc=0.8, prevalence=0.2)
    wanted = gr.samples_needed(classes, "logistic", metric="calibration-slope", target=0.9)
    expect(shown(page, ".headline")).to_contain_text(f"{wanted.total:,} subjects")
    expect(shown(page, ".figures dd")).to_have_count(4)
    expect(page.locator(".figures dd").get_by_text(f"{max(wanted.riley):,}")).to_have_count(1)
    assert page.locator("#plan_form").get_attribute("data-query") == plan.EXAMPLE
    button(page, "Copy the methods paragraph").click()
    assert page.evaluate("navigator.clipboard.readText()") == wanted.summary


def test_every_screen_fits_and_is_labelled_at_both_widths(visit, assay):
    page = visit()

    def check(figures):
        expect(page.locator("[data-page]:not([hidden]) .answers img")).to_have_count(figures)
        for viewport in (PHONE, LAPTOP):
            page.set_viewport_size(viewport)
            assert page.evaluate(LAYOUT_PROBLEMS) == []

    check(1)
    field(page, "Validate a model").check()
    expect(shown(page, ".headline")).to_contain_text(f"{gr.validation_size(0.8, 0.2).total:,}")
    check(0)
    for link in ("Explore the papers", "The RLZEE surface"):
        page.get_by_role("link", name=link).click()
        expect(page.get_by_role("link", name=link)).to_have_attribute("aria-current", "page")
        check(2)
    page.get_by_role("link", name="Your table").click()
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = false)")
    ranked(page, assay.rename(columns={"followup": "followup_" + "x" * 150}))
    check(2)
    assert not re.search(r"--[a-z]|\bslp\b", " ".join(page.locator("form").all_text_contents()))


def test_an_answer_goes_with_the_first_keystroke_and_a_refusal_stands_by_the_inputs(visit):
    page = visit(LDA)
    expect(shown(page, ".headline")).to_contain_text(lda_needs(10))
    text_at_once = field(page, "Candidate features").evaluate("""field => {
      field.value = 20;
      field.dispatchEvent(new Event('input', {bubbles: true}));
      return document.body.innerText;
    }""")
    assert " cases and " not in text_at_once
    expect(shown(page, ".headline")).to_contain_text(lda_needs(20))

    field(page, "Anticipated AUC").fill("1.5")
    expect(shown(page, "form .refusal")).to_contain_text("The AUC must be one number, from 0.5")
    expect(shown(page, "form .refusal")).to_be_in_viewport()
    expect(page.locator(".headline")).to_have_count(0)


def test_a_plan_is_shared_by_its_address_which_can_name_no_module(visit):
    page = visit(LDA)
    field(page, "Candidate features").fill("20")
    button(page, "Copy a link to this plan").click()
    link = page.evaluate("navigator.clipboard.readText()")
    expect(shown(visit(link), ".headline")).to_contain_text(lda_needs(20))
    for query, message in {
        "?classifier=sklearn.svm.SVC": "“Model” has no choice 'sklearn.svm.SVC'",
        f"?assurance={MARKUP}": f"be a number, not '{MARKUP}'",
    }.items():
        page.goto(link.partition("?")[0] + query)
        expect(shown(page, "form .refusal")).to_contain_text(message)


def test_long_work_shows_progress_holds_up_nobody_and_really_stops(visit, server):
    until(lambda: not server.jobs())
    page = visit(SLOW)
    expect(shown(page, ".status")).to_contain_text("Trying")
    [job] = server.jobs()
    expect(shown(visit(f"{LDA}&p=7"), ".headline")).to_contain_text(lda_needs(7))
    assert job.is_running()
    button(page, "Stop").press("Enter")
    expect(shown(page, ".status")).to_contain_text("Stopped.")
    until(lambda: not server.jobs())

    page.keyboard.press("Enter")  # on the same button, which now says "Run again"
    [job] = until(server.jobs)
    field(page, "Target").fill("0.765")
    until(lambda: not job.is_running() and server.jobs())
    page.close()
    until(lambda: not server.jobs())


def test_roles_and_notes_set_the_options_and_keys_only_scroll(visit, assay):
    page = ranked(
        visit("#table"), assay.assign(site=assay.index // 8, crp=assay["crp"].replace(-9, 0))
    )
    expect(field(page, "Role of id")).to_have_value("excluded")
    button(page, "Read 'crp=0' as missing").click()
    expect(page.locator("#table_form")).to_have_attribute("data-query", re.compile("missing=crp"))
    field(page, "Role of followup").select_option("excluded")
    field(page, "Role of site").select_option("group")
    expect(field(page, "Role of site")).to_have_value("group")
    field(page, "Role of id").select_option("feature")
    query = page.locator("#table_form").get_attribute("data-query")
    top = page.evaluate("scrollTo(0, 300), scrollY")
    for key in ("ArrowUp", "PageUp"):
        page.keyboard.press(key)
    until(lambda: page.evaluate("scrollY") < top)
    assert page.locator("#table_form").get_attribute("data-query") == query

    options = {"missing": "crp=0", "exclude": "followup", "include": "id", "group": "site"}
    with page.expect_download() as download:
        page.get_by_role("link", name="Summary (text)").click()
    line, summary = download.value.path().read_text().split("\n\n", 1)
    assert line.startswith("gaussrisk compare assay.csv --label status")
    assert all(f"--{name} {value}" in line for name, value in options.items())
    assert "3 features: id, crp and albumin" in summary

    # The floating summary appears without moving the answer.
    heights = []
    for top, summaries in ((0, 0), (10_000, 1)):
        page.evaluate("top => scrollTo(0, top)", top)
        expect(shown(page, ".summary")).to_have_count(summaries)
        heights.append(page.evaluate("document.documentElement.scrollHeight"))
    assert heights[0] == heights[1]


def test_a_notes_button_leaves_the_focus_off_the_fields(visit, assay):
    page = ranked(visit("#table"), assay.assign(crp=assay["crp"].mask(assay.index % 4 == 1)))
    headline, summary = shown(page, ".headline.doubtful"), page.locator("#table_form .summary")
    for place in (headline, summary):
        expect(place).to_contain_text("depends on missing values")
    button(page, "Go to “Missing values”").click()
    expect(field(page, "Missing values")).to_be_focused()
    button(page, "Leave out 'crp'").click()
    expect(shown(page, ".answers")).to_be_focused()
    expect(field(page, "Columns to leave out")).to_have_value("crp")


def test_another_file_clears_the_last_ones_settings(visit, assay):
    page = visit("#table")
    more = shown(page, "summary").get_by_text("More options")
    more.click()
    field(page, "Prevalence").fill("0.1")
    field(page, "Random seed").fill("3")
    more.click()
    upload(page, assay)
    expect(field(page, "Random seed")).to_have_value("3")  # so its section is open again
    expect(field(page, "Prevalence")).to_have_value("")
    field(page, "Label").select_option("albumin")
    expect(shown(page, "form .refusal")).to_contain_text("'albumin' has too many different values")
    button(page, "Go to “Label”").click()
    expect(field(page, "Label")).to_be_focused()


def test_a_ranked_table_becomes_a_pilot_in_one_click(visit, assay):
    page = visit("?classifier=lda&metric=auc&design=cohort")
    page.get_by_role("link", name="Your table").click()
    ranked(page, assay)
    field(page, "Role of followup").select_option("excluded")
    button(page, "Plan a study with this table as the pilot").click()
    button(page, "Use the pilot's prevalence").click()
    expect(shown(page, ".headline")).to_contain_text("subjects, with about")
    command = "--pilot assay.csv --label status --exclude followup --prevalence pilot"
    expect(page.locator("[data-page=plan] pre")).to_contain_text(command)
    figures = shown(page, ".figures").inner_text()
    assert "Subjects needed" in figures
    assert not re.search(r"Events needed|\.\d{4}", figures)


def test_a_number_changes_only_as_the_user_means_it_to(visit):
    page = visit(LDA)
    prevalence = field(page, "Prevalence")
    prevalence.click()
    page.mouse.wheel(0, 100)
    until(lambda: page.evaluate("scrollY"))
    expect(prevalence).to_have_value("0.2")
    prevalence.clear()
    prevalence.press_sequentially("0.5%")
    expect(shown(page, "form .refusal")).to_contain_text("Write 0.5% as 0.005.")


def test_the_address_matches_the_screen_after_back_and_forward(visit):
    page = visit("?task=validate")
    page.get_by_role("link", name="Your table").click()
    page.get_by_role("link", name="Plan a study").click()
    field(page, "Expected AUC").fill("0.7")
    page.go_back()
    page.go_back()
    expect(page).to_have_url(re.compile("auc=0.7&"))
    button(page, "Copy a link to this plan").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.url


def test_validation_takes_over_the_plans_figures_and_never_the_examples(visit):
    page = visit("?classifier=lda&metric=auc&auc=0.7&prevalence=0.1")
    expect(shown(page, ".aside")).to_contain_text("uses a target of 0.67,")
    field(page, "Validate a model").check()
    expect(shown(page, ".headline")).to_contain_text(f"{gr.validation_size(0.7, 0.1).total:,}")
    field(page, "Develop a model").check()
    field(page, "The features' strength is known as").select_option("r2")
    field(page, "Validate a model").check()
    expect(shown(page, "form .refusal")).to_have_text("Fill in “Expected AUC”.")


def test_a_plan_that_is_not_reliable_says_so_in_its_headline(visit):
    page = visit("?classifier=lda&metric=brier&target=0.2&p=1&auc=0.9&prevalence=0.3")
    expect(shown(page, ".headline.doubtful")).to_contain_text("(not reliable)")
    expect(shown(page, ".answers")).to_contain_text("cannot support a risk model")


def test_quick_changes_leave_only_the_last_answer(visit):
    """The `server` fixture checks that they log no traceback."""
    page = visit("?task=validate")
    for step in range(12):
        field(page, "Expected AUC").fill(f"{0.7 + step / 100:.2f}")
        page.wait_for_timeout(140 + 5 * step)
    expect(shown(page, ".headline")).to_contain_text(f"{gr.validation_size(0.81, 0.2).total:,}")


def test_the_explorer_draws_new_samples_and_keeps_its_settings_in_the_address(visit):
    page = visit("?classifiers=lda#explore")
    field(page, "Preset").select_option("LDA leads, then QDA overtakes it")
    with page.expect_download() as download:
        page.get_by_role("link", name="Curves (CSV)").click()
    errors = pd.read_csv(download.value.path()).pivot(
        index="n", columns="classifier", values="error"
    )
    advantage = errors["lda"] - errors["qda"]
    assert advantage[3] < -0.05 < 0.015 < advantage[200]

    button(page, "Draw a new sample").click()
    assert shown(page, ".for-any-sample img").count() == 1  # the curves do not depend on it
    expect(button(page, "Draw a new sample")).to_be_focused()
    table = shown(page, "[aria-label='True errors']").inner_text()
    page.reload()
    expect(field(page, "Sample number")).to_have_value("1")
    expect(shown(page, "[aria-label='True errors']")).to_have_text(table, use_inner_text=True)


def test_the_heights_show_a_failed_fit_and_the_same_digits_for_every_rule(visit):
    heights = plane.PRESETS["Heights, with noise for y (2013, Figure 9)"]
    settings = heights | {"classifiers": ["slp", "mlp"], "replications": 2, "seed": 1}
    page = visit(f"?{urlencode(settings, doseq=True)}#explore")
    table = shown(page, "[aria-label='True errors']")
    expect(table).to_contain_text("MLP (not converged)")
    expect(shown(page, ".note").first).to_contain_text("“Standardize”")
    assert {len(digits) for digits in re.findall(r"0\.(\d+)", table.inner_text())} == {3}


def test_on_a_phone_errors_are_readable_and_overlays_can_be_dismissed(visit):
    rare = plane.PRESETS["A rare class (2013, Figure 10)"] | {"classifiers": "lda"}
    page = visit(f"?{urlencode(rare)}#explore", viewport=PHONE)
    page.get_by_label("Mean of x, slider").first.press("ArrowRight")
    table = shown(page, "[aria-label='True errors']")
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
    for overlay in ("form .summary:has(img)", "form .refusal"):
        assert shown(page, overlay).bounding_box()["height"] < 0.3 * PHONE["height"]
        button(page, "Dismiss").click()
        expect(page.locator("#explore_form").locator(overlay[5:])).not_to_be_in_viewport()
        field(page, "Mean of x").first.fill("?")


def test_a_workbook_asks_for_its_sheet_and_serves_as_a_pilot(visit, assay):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for title in ("first", "second"):
            assay.to_excel(writer, sheet_name=title, index=False)
    page = visit("?classifier=lda&metric=auc&aim=tolerance")
    field(page, "A pilot table").check()
    upload(page, book.getvalue(), "pilot.xlsx")
    button(page, "Read the sheet 'second'").click()
    field(page, "Label").select_option("status")
    expect(page.locator("pre")).to_contain_text("--pilot pilot.xlsx --label status --sheet second")
    assert "?" not in page.url


def test_an_upload_is_private_stays_text_and_goes_with_the_visit(visit, server, assay):
    frame = assay.replace({"sick": MARKUP}).rename(columns={"followup": f"followup {MARKUP}"})
    page = ranked(visit("#table"), frame, f"{MARKUP}.csv")
    expect(shown(page, ".answers")).to_contain_text(f"{MARKUP} (40)")
    expect(field(page, "Cases")).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0

    other = visit(page.url)
    expect(shown(other, ".waiting")).to_be_visible()
    assert "onerror" not in other.content()
    assert server.uploads()
    assert not any(path.is_file() for path in server.folder.rglob("*"))
    page.close()
    until(lambda: not server.uploads())


def test_a_file_that_is_too_large_or_no_table_is_refused(visit, server, tmp_path):
    page = visit("#table")
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(MAX_UPLOAD_MB * 10**6 + 1)
    field(page, "Table").set_input_files(file.name)
    expect(shown(page, "form")).to_contain_text(f"files of up to {MAX_UPLOAD_MB} MB")
    upload(page, b"%PDF-1.7", "scan.pdf")
    expect(shown(page, "form .refusal")).to_contain_text("scan.pdf is a PDF")
    expect(shown(page, "form")).not_to_contain_text("files of up to")
    assert page.request.post(f"{server.address}session/1/upload/1", data="a").status == 405


def test_presets_sliders_and_number_boxes_work_by_keyboard(visit):
    page = visit("#offsets")
    for key, value in (("ArrowUp", "10"), ("ArrowUp", "10.5"), ("ArrowDown", "10")):  # from 9.8995
        field(page, "m₁").press(key)
        expect(field(page, "m₁")).to_have_value(value)
    field(page, "Preset").press("End")
    page.keyboard.press("Tab")
    page.keyboard.press("Home")
    expect(field(page, "m₁")).to_have_value("0")
    expect(shown(page, ".figures")).to_contain_text(f"{gr.rlzee_error(2, 10, 4, 0, 8):#.4g}")
    expect(field(page, "Preset")).to_have_value("")

    page.get_by_role("link", name="Two classes in the plane").press("Enter")
    for name in reversed(plane.PRESETS):  # the menu shows a preset only if the form matches it
        field(page, "Preset").select_option(name)
        expect(field(page, "Preset")).to_have_value(name)


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        (None, None, 101),
        ("localhost:9000", "http://localhost:9000", 101),  # through an SSH tunnel
        (None, "https://proxy.example", 101),
        ("proxy.example", "https://proxy.example", 101),
        (None, "https://other.example", 403),
        (None, "http://127.0.0.1:1", 403),
        (None, "null", 403),
        ("other.example", "http://other.example", 403),
    ],
)
def test_a_websocket_is_refused_to_other_sites(server, host, origin, status):
    own = urlsplit(server.address).netloc
    headers = {"Host": host or own, "Origin": origin or f"http://{own}", "Connection": "Upgrade"}
    headers |= {
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    with closing(HTTPConnection(own)) as connection:
        connection.request("GET", "/websocket/", headers=headers)
        assert connection.getresponse().status == status


def test_a_foreign_host_is_told_how_to_run_behind_a_proxy(server):
    with closing(HTTPConnection(urlsplit(server.address).netloc)) as connection:
        connection.request("GET", "/", headers={"Host": "other.example"})
        response = connection.getresponse()
        assert (response.status, b"--allow-origin" in response.read()) == (403, True)


def test_it_listens_on_loopback_alone(server):
    listening = [one for one in server.process.net_connections() if one.status == "LISTEN"]
    assert [one.laddr.ip for one in listening] == ["127.0.0.1"]


def test_a_port_in_use_gets_a_short_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["app", "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 1
    assert "already in use. Give another --port" in result.stderr


def test_without_shiny_the_command_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "shiny", None)
    result = CliRunner().invoke(main, ["app"])
    assert result.exit_code == 1
    assert "pip install" in result.stderr


def test_in_firefox_a_plan_follows_its_fields(firefox, server):
    firefox.open(f"{server.address}?classifier=lda&metric=error&target=0.19")
    firefox.press("[name=p]", "20")
    classes = gr.GaussianClasses.spherical(20, auc=0.8, prevalence=0.2)
    firefox.find(".headline", gr.samples_needed(classes, "lda", target=0.19).headline)
    firefox.press("[value=validate]", " ")
    firefox.find(".headline", gr.validation_size(0.8, 0.2).headline)


def test_in_firefox_a_table_is_ranked_and_a_role_is_changed(firefox, server, assay, tmp_path):
    assay.to_csv(tmp_path / "assay.csv", index=False)
    firefox.open(f"{server.address}?classifiers=lda#table")
    firefox.upload(tmp_path / "assay.csv")
    firefox.press("[name=label]", "s")
    firefox.find(".aside", "3 features")
    firefox.press("[aria-label='Role of followup']", "L")
    firefox.find(".aside", "2 features")


def test_in_firefox_the_explorers_answer(firefox, server):
    firefox.open(f"{server.address}?classifiers=lda#explore")
    firefox.press("button", " ", "Draw a new sample")
    firefox.find("[data-for*='seed=1'] table", "Bayes rule")
    firefox.find("h2", "Learning curves")
    firefox.open(f"{server.address}?delta=4&m1=20&m2=8#offsets")
    firefox.find(".figures", f"{gr.rlzee_error(2, 10, 4, 20, 8):#.4g}")
