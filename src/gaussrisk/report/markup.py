"""From Jinja through Markdown to the tree of nodes that both the HTML and the PDF are set from.

A template's values never meet the Markdown parser. Each crosses it sealed, as letters and digits
between two private-use characters, and is opened in the finished tree. So a value is text
wherever it lands, and nothing depends on a list of characters to escape.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.ext import Extension
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from gaussrisk.report import numbers

Node = dict[str, Any]
"""A ``kind``, a list of ``children``, and what else that kind needs, all in JSON's types."""

_SEALED = re.compile("\ue000([0-9a-f]*)\ue001")
_LINE_OF_TAGS = re.compile(r"^[ \t]*(\{%(?:(?!%\})[\s\S])*[^-+])%\}[ \t]*\n", re.MULTILINE)
_BLANKS = re.compile(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+")


def node(kind: str, *children: Node, **fields: Any) -> Node:
    """Make a node."""
    return {"kind": kind, "children": list(children), **fields}


def walk(content: object) -> Iterator[Node]:
    """Yield every node in `content`, in the order of reading."""
    if isinstance(content, dict):
        yield content
        content = list(content.values())
    if isinstance(content, list):
        for item in content:
            yield from walk(item)


def one_line(value: object) -> str:
    """Turn line breaks and control characters, which the two formats treat unlike, into spaces."""
    return _BLANKS.sub(" ", str(value))


def typographic(words: str) -> str:
    """Give our own plain text, and never a user's, its apostrophes, ranges and minus signs."""
    for pattern, mark in (r"(?<=\w)'", "’"), (r"(?<=\d)-(?=\d)", "–"), (r"(?<![\w-])-(?=\d)", "−"):
        words = re.sub(pattern, mark, words)
    return words


def shorten(words: str, most: int = 400) -> str:
    """Cut a setting or a cell that would else fill a page."""
    return words if len(words) <= most else f"{words[:most]}…"


def text(value: object) -> Node:
    """Make a node of plain text."""
    return node("text", text=one_line(value))


def inline(content: Node) -> Markup:
    """Let a template put a node into a sentence."""
    return Markup(f"\ue000{json.dumps(content).encode().hex()}\ue001")


def block(content: Node) -> Markup:
    """Let a template put a node between paragraphs."""
    return Markup("\n\n") + inline({**content, "block": True}) + Markup("\n\n")


def unblock(placed: str) -> list[Node]:
    """Take back the nodes that `block` gave to a template."""
    return [_unseal(sealed) for sealed in _SEALED.findall(placed)]


def fill(template: Path, names: Mapping[str, Any]) -> Markup:
    """Run a ``.md.j2`` template, and return its Markdown."""
    return Markup(_load(template, names).render())


def fill_parts(template: Path, names: Mapping[str, Any], parts: Iterable[str]) -> dict[str, Markup]:
    """Run a ``.md.j2`` template, and return the Markdown that it ``{% set %}`` for each part."""
    module = _load(template, names).make_module()
    return {part: Markup(getattr(module, part)).strip() for part in parts}


def _load(template: Path, names: Mapping[str, Any]) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        undefined=jinja2.StrictUndefined,
        autoescape=True,  # marks the output of macros as Markup, which is not sealed again
        finalize=_seal,
        extensions=[_TagLines],
    )
    environment.filters.update(numbers.FILTERS)
    environment.globals.update(names)
    return environment.get_template(template.name)


def parse(markdown: str) -> Node:
    """Turn what `fill` returned into a tree."""
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True})
    parser.enable(["table", "smartquotes"]).disable(["code", "image"])
    parser.use(dollarmath_plugin, double_inline=True)
    parser.normalizeLink = lambda url: MarkdownIt.normalizeLink(parser, _open(url))  # type: ignore[method-assign]
    return node("document", *_children(SyntaxTreeNode(parser.parse(str(markdown)))))


class _TagLines(Extension):
    """Drop a line that holds only a ``{% tag %}``, which would else split a list or paragraph."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return _LINE_OF_TAGS.sub("\\1\n%}", source)  # the newline stays, for errors' line numbers


@jinja2.pass_context  # or Jinja would mark a constant as Markup before we see it
def _seal(_: object, value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    return inline(text(value)) if str(value) else Markup()


def _unseal(sealed: str) -> Node:
    return json.loads(bytes.fromhex(sealed))


def _open(source: str) -> str:
    return _SEALED.sub(lambda match: _unseal(match[1])["text"], source)


def _open_formula(source: str) -> str:
    """Put a value into Typst maths as a number if it is one, and else as a string."""

    def literal(match: re.Match[str]) -> str:
        value = _unseal(match[1])["text"]
        string = json.dumps(value, ensure_ascii=False)
        if len(re.findall(r'(?<!\\)"', source[: match.start()])) % 2:
            return string[1:-1]
        return f" {numbers.as_formula(value) or string} "

    return _SEALED.sub(literal, source).strip()


def _children(parent: SyntaxTreeNode) -> list[Node]:
    return [converted for child in parent.children for converted in _convert(child)]


def _convert(source: SyntaxTreeNode) -> list[Node]:
    children = _children(source)
    match source.type:
        case "text":
            parts = enumerate(_SEALED.split(source.content))
            return [_unseal(part) if i % 2 else text(part) for i, part in parts if part]
        case "softbreak":
            return [text(" ")]
        case "inline":
            return children
        case "paragraph" if len(children) == 1 and children[0].get("block"):
            return children
        case "heading":
            return [node("heading", *children, level=int(source.tag[1]))]
        case "link":
            return [node("link", *children, target=source.attrs["href"])]
        case "code_inline" | "fence":
            return [node(source.type, text=_open(source.content).rstrip("\n"))]
        case "math_inline" | "math_inline_double" | "math_block" | "math_block_label":
            formula, display = _open_formula(source.content), source.type != "math_inline"
            return [node("formula", source=formula, display=display, number=_open(source.info))]
        case "table":
            head, *rows = [row["children"] for part in children for row in part["children"]]
            return [table(head, rows)]
        case "th" | "td":
            return [node("cell", *children, marked=False)]
    return [node(source.type, *children)]


def table(head: list[Node], rows: list[list[Node]]) -> Node:
    """Make a table of ``cell`` nodes.

    Columns of numbers are aligned to the right and never wrap. ``unbreakable`` holds the longest
    piece of each column that must stay on one line.
    """
    align, unbreakable = [], []
    for column in zip(head, *rows, strict=True):
        name, *cells = map(plain_text, column)
        numeric = all(map(numbers.looks_numeric, cells))
        pieces = name.split() + (cells if numeric else " ".join(cells).split())
        align.append("right" if numeric else "left")
        unbreakable.append(max(pieces, key=len, default=""))
    return node("table", head=head, rows=rows, align=align, unbreakable=unbreakable)


def plain_text(content: Node) -> str:
    """Return the words of a node without their styling."""
    own = content.get("text") or content.get("source") or ""
    return own + "".join(plain_text(child) for child in content["children"])
