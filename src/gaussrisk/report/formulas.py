"""Formulas as inline SVG, typeset by Typst, because browsers space MathML badly."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree import ElementTree

import typst
from markupsafe import Markup

from gaussrisk.resources import resource

_POINTS_PER_EM = 10
"""The text size in ``formulas.typ``."""


@dataclass(frozen=True)
class Drawing:
    """A typeset formula. Lengths are in em, and `depth` is how far it hangs below the baseline."""

    shapes: Markup
    view_box: str
    width: float
    depth: float


@dataclass(frozen=True)
class Formulas:
    """The drawings by source and display mode, and the glyphs that they share."""

    drawings: dict[tuple[str, bool], Drawing]
    glyphs: Markup


def typeset(formulas: Iterable[tuple[str, bool]]) -> Formulas:
    """Typeset pairs of Typst maths and display mode, all in one compilation."""
    distinct = list(dict.fromkeys(formulas))
    if not distinct:
        return Formulas({}, Markup())
    compiler = _compiler(distinct)
    try:
        pages = compiler.compile(format="svg")
    except typst.TypstError:
        _name_the_faulty(distinct)
        raise
    baselines = json.loads(compiler.query("<baseline>", field="value"))
    drawings, glyphs = {}, {}
    for formula, page, baseline in zip(
        distinct, pages if isinstance(pages, list) else [pages], baselines, strict=True
    ):
        svg = _as_html(ElementTree.fromstring(page or b""))
        glyphs.update({glyph.get("id"): _markup(glyph) for glyph in svg.iterfind("defs/*")})
        shapes = Markup().join(_markup(part) for part in svg if part.tag != "defs")
        view_box = svg.attrib["viewBox"]
        width, height = (float(length) / _POINTS_PER_EM for length in view_box.split()[2:])
        drawings[formula] = Drawing(shapes, view_box, width, height - baseline / _POINTS_PER_EM)
    return Formulas(drawings, Markup().join(glyphs.values()))


def _compiler(formulas: list[tuple[str, bool]]) -> typst.Compiler:
    source = resource("report", "templates", "formulas.typ")
    return typst.Compiler(source, sys_inputs={"formulas": json.dumps(formulas)})


def _name_the_faulty(formulas: list[tuple[str, bool]]) -> None:
    """Typst does not say which formula it failed on, so try them one at a time."""
    compiler = _compiler([])
    for formula in formulas:
        try:
            compiler.compile(format="svg", sys_inputs={"formulas": json.dumps([formula])})
        except typst.TypstError as error:
            raise ValueError(f"${formula[0]}$ is not Typst maths: {error.message}") from None


def _as_html(svg: ElementTree.Element) -> ElementTree.Element:
    """Drop the XML namespaces, and let the shapes take the colour of the text around them."""
    for element in svg.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {
            name.rpartition("}")[2]: "currentColor" if value == "#000000" else value
            for name, value in element.attrib.items()
        }
    return svg


def _markup(element: ElementTree.Element) -> Markup:
    return Markup(ElementTree.tostring(element, encoding="unicode"))
