import html
import re
import shutil

import pypdf
import pytest
import typst

from gaussrisk.report.markup import one_line


def squeezed(text):
    return re.sub(r"[\s\u2060]+", "", text)  # Typst ties a formula to its neighbours with U+2060


def html_text(run):
    body = run.html.read_text().partition("<body>")[2]
    return squeezed(html.unescape(re.sub("<[^>]*>", "", body)))


def pdf_text(run):
    return squeezed("".join(page.extract_text() for page in pypdf.PdfReader(run.pdf).pages))


@pytest.fixture(scope="module", params=[html_text, pdf_text])
def text(request, built):
    return request.param(built)


def test_the_parts_come_in_order(text):
    parts = [
        "Findings",
        "1 reproduced 0 partly 1 not reproduced 0 not comparable",
        "The line rises as printed reproduced",
        "Contents",
        "A made-up paper, for the tests.",
        "The “slope” is",
        "ends at 20.0% for plain.",
        "(19)",
        "Figure 7. The line of plain. Data: line.csv. Figure as PDF.",
        "Change it with slope in experiments.line.",
        "Table 1. Heights. Shaded cells",
        "Table A1 (our addition). Heights again.",
        "Further figures",
        "Figure A1 (our addition). The same line again.",
        "Further experiment: other",
        "Notes from this run",
        "Mind the gap.",
        "{from: 0, to: 1, points: 101}",
        "Figure 1. The line of",
        "of 101 rows.",
        "0.11 0.0110 ± 0.0012 other",
        "Misprints and choices",
        "The paper leaves it out.",
        "The claims ledger",
        "Within 0.01. Statistic 0.2000 ± 0.0012",
        "Provenance",
        "exact 1 2.0 1.0 90",
    ]
    for part in parts:
        _, found, text = text.partition(squeezed(part))
        assert found, part


def test_users_text_stays_text(text, awkward):
    for words in awkward:
        assert squeezed(f"Note. {one_line(words)}") in text


def test_users_text_makes_no_element_or_link(built):
    page = built.html.read_text()
    assert "<script" not in page
    assert not re.search('(href|src)="http', page)


def test_the_pdfs_links_lead_to_the_runs_files(built):
    pages = pypdf.PdfReader(built.pdf).pages
    notes = [note.get_object() for page in pages for note in page.get("/Annots", [])]
    targets = {note["/A"]["/URI"] for note in notes if "/URI" in note.get("/A", {})}
    assert {"claims.csv", "toy/figures/line.pdf", "own%20study/tables/long%20%231.csv"} <= targets
    assert not [target for target in targets if ":" in target]


def test_the_same_inputs_give_the_same_bytes_in_any_folder(built, run):
    run.studies, run.provenance = built.studies, built.provenance
    shutil.copytree(built.folder, run.folder, dirs_exist_ok=True)
    run.html.unlink()
    run.pdf.unlink()
    run.build()
    assert run.html.read_bytes() == built.html.read_bytes()
    assert run.pdf.read_bytes() == built.pdf.read_bytes()


def test_a_users_study_gets_no_word_of_papers(run):
    text = html_text(run.add("mine", "My study", {"line": {}}).judge().build())
    assert text.startswith("Mystudy")
    assert squeezed("What was run line") in text
    assert not re.search("paper|claim|addition|Findings|Misprint", text)


def test_the_prose_follows_changed_settings(run):
    text = html_text(run.add("toy", "On lines", {"line": {"slope": 2}}).judge().build())
    assert squeezed("2 not comparable The settings were changed.") in text


def test_verdicts_come_from_the_ledger(run):
    ledger = run.add("toy", "On lines", {"line": {}}).judge().folder / "results/claims.csv"
    ledger.write_text(ledger.read_text().replace(",reproduced", ",partly"))
    assert squeezed("as printed partly") in html_text(run.build())


def test_a_failed_build_leaves_the_old_report(run):
    before = run.add("mine", "Old", {"line": {}}).judge().build().html.read_bytes()
    (run.add("more", "New", {"line": {}}).folder / "results/more/figures/line.pdf").unlink()
    with pytest.raises(typst.TypstError, match="not found"):
        run.build()
    assert run.html.read_bytes() == before
