// Sets the tree of gaussrisk.report.document as PDF. report.html.j2 sets the same kinds as HTML.
#let report = json(bytes(sys.inputs.document))

#let muted = rgb("#5c6066")
#let hairline = 0.4pt + rgb("#c5c8cc")
#let colours = (
  "reproduced": (tone: rgb("#17643f"), tint: rgb("#e3f2e9")),
  "partly": (tone: rgb("#7a5200"), tint: rgb("#fcf0d2")),
  "not reproduced": (tone: rgb("#9c2a1c"), tint: rgb("#fbe4df")),
  "not comparable": (tone: rgb("#50555c"), tint: rgb("#ebecee")),
)
// Every figure shrinks alike, so that its lettering matches the others'.
#let figure-scale = 0.82
#let cell-padding = 0.55 // em
// A word this long, such as a path, may break anywhere.
#let long-word = regex("[!-~]{41,}")

#set document(title: report.title, date: none)
#set page(
  paper: "a4",
  margin: (x: 2.6cm, top: 2.4cm, bottom: 2.6cm),
  footer: context {
    set text(8.5pt, fill: muted)
    grid(columns: (1fr, auto), report.byline, counter(page).display())
  },
)
// Typst carries these fonts. The system's are used only for scripts that they lack.
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en")
#set par(justify: true, leading: 0.6em, spacing: 0.95em)
#set list(indent: 0.3em, spacing: 0.85em)
#show raw: set text(size: 1.02em)
#show link: set text(fill: rgb("#1f4e79"))
#show long-word: word => word.text.clusters().map(box).join()

#show title: set text(19pt)
#show title: set par(justify: false)
#show heading: set par(justify: false)
#show heading: set block(above: 1.7em, below: 0.85em)
#show heading.where(level: 1): set text(15pt)
#show heading.where(level: 1): it => block(
  width: 100%, stroke: (top: 0.8pt), inset: (top: 0.6em), sticky: true, it.body,
)
#show heading.where(level: 2): set text(12pt)
#show heading.where(level: 4): set text(style: "italic")
#show outline.entry: set text(fill: black)
#show outline.entry.where(level: 1): set text(weight: "bold")
#show outline.entry.where(level: 1): set block(above: 1.1em)
#show outline.entry.where(level: 1): set outline.entry(fill: none)

#let details(pairs, width) = {
  set par(justify: false, leading: 0.5em)
  let cells = pairs.map(((term, detail)) => (text(fill: muted, term), detail))
  grid(columns: (width, 1fr), column-gutter: 0.8em, row-gutter: 0.55em, ..cells.flatten())
}

#let caption(node, all) = {
  set text(9.3pt)
  set par(leading: 0.52em, spacing: 0.6em)
  par[*#node.label*#if node.addition [ _(our addition)_]*.* #node.caption]
  par(justify: false, text(8pt, fill: muted, all(node.sources)))
}

#let formula(node) = {
  let body = eval(node.source, mode: "math").body
  if not node.display { return math.equation(alt: node.source, body) }
  let numbering = if node.number != "" { _ => "(" + node.number + ")" }
  layout(page => {
    let width = measure(math.equation(block: true, body)).width
    let room = page.width - if numbering == none { 0pt } else { 2cm }
    set text(size: calc.min(1, room / width) * 1em)
    block(width: 100%, math.equation(block: true, numbering: numbering, alt: node.source, body))
  })
}

#let picture(node) = layout(page => {
  let drawn = image.with("/" + node.pdf, alt: node.alt)
  let size = measure(drawn())
  let scale = calc.min(figure-scale, page.width / size.width, 19cm / size.height)
  align(center, drawn(width: scale * size.width))
})

// Choose a size of type and the columns' widths. A wide table first gets smaller type, then wraps
// its text, and only then shrinks further: so no cell ever runs into the next.
#let fit-table(node, all, room) = {
  let width(body) = measure(text(10pt, body)).width + 10pt * 2 * cell-padding + 0.1pt
  let least = node.unbreakable.map(piece => {
    width(strong(if piece.contains(long-word) { "m" * 12 } else { piece }))
  })
  let most = node.head.zip(..node.rows).map(((name, ..cells)) => width(stack(
    strong(all(name.children)),
    ..cells.map(cell => if cell.marked { strong(all(cell.children)) } else { all(cell.children) }),
  )))
  least = least.zip(most).map(pair => calc.min(..pair))
  let scale = calc.min(calc.clamp(room / most.sum(), 0.8, 0.9), room / least.sum())
  let share = calc.min(1, (room / scale - least.sum()) / (most.sum() - least.sum() + 1e-6pt))
  (10pt * scale, least.zip(most).map(((low, high)) => scale * (low + share * (high - low))))
}

#let ruled-table(node, all) = {
  set par(justify: false, leading: 0.45em)
  set text(number-width: "tabular")
  let cell(node) = if node.marked {
    table.cell(fill: colours.partly.tint, strong(all(node.children)))
  } else { all(node.children) }
  layout(page => {
    let (size, widths) = fit-table(node, all, page.width)
    set text(size)
    align(center, table(
      columns: widths,
      align: (x, y) => {
        (left: left, right: right).at(node.align.at(x)) + if y == 0 { bottom } else { top }
      },
      stroke: none,
      inset: (x: cell-padding * 1em, y: 0.38em),
      table.header(
        table.hline(stroke: 0.8pt),
        ..node.head.map(name => strong(all(name.children))),
        table.hline(stroke: 0.4pt),
      ),
      ..node.rows.flatten().map(cell),
      table.hline(stroke: 0.8pt),
    ))
  })
}

#let claim(node, all) = {
  set text(9.3pt)
  set par(justify: false, leading: 0.52em)
  let body = block(breakable: false, width: 100%, spacing: 0pt, inset: (y: 0.7em), stroke: (y: hairline), {
    grid(columns: (1fr, auto), gutter: 1em, [*#node.where.* #node.claim], all(node.children))
    block(above: 0.65em, text(8.8pt, details(node.details, 4.8em)))
  })
  if node.id == none { body } else [#body#label(node.id)]
}

#let verdict(node) = {
  let (tone, tint) = colours.at(node.verdict)
  let words = text(0.85em, fill: tone, weight: "semibold", style: "normal", node.verdict)
  link(label(node.target), box(fill: tint, radius: 2pt, inset: (x: 0.35em), outset: (y: 0.25em), words))
}

#let count(node) = {
  let (tone, tint) = colours.at(node.verdict)
  block(width: 100%, fill: tint, inset: 0.7em, text(fill: tone)[#text(14pt)[*#node.count*] #node.verdict])
}

#let one(node) = {
  let all(nodes) = nodes.map(one).join(default: [])
  let kind = node.kind
  let inner() = all(node.children)
  if kind == "text" { text(node.text) }
  else if kind == "paragraph" { parbreak() + inner() + parbreak() }
  else if kind == "em" { emph(inner()) }
  else if kind == "strong" { strong(inner()) }
  else if kind == "heading" [#heading(level: node.level, inner())#label(node.id)]
  else if kind == "link" {
    link(if node.target.starts-with("#") { label(node.target.slice(1)) } else { node.target }, inner())
  }
  else if kind == "code_inline" { raw(node.text) }
  else if kind == "fence" { raw(node.text, block: true) }
  else if kind == "hardbreak" { linebreak() }
  else if kind == "hr" { line(length: 100%, stroke: hairline) }
  else if kind == "blockquote" {
    block(stroke: (left: 1.2pt + hairline.paint), inset: (left: 0.9em, y: 0.2em), text(9.5pt, inner()))
  }
  else if kind == "bullet_list" { list(tight: false, ..node.children.map(one)) }
  else if kind == "ordered_list" { enum(tight: false, ..node.children.map(one)) }
  else if kind == "list_item" { inner() }
  else if kind == "formula" { formula(node) }
  else if kind == "image" { picture(node) }
  else if kind == "figure" {
    block(breakable: false, width: 100%, spacing: 1.6em, inner() + block(above: 0.7em, caption(node, all)))
  }
  else if kind == "captioned_table" {
    let long = node.children.map(panel => panel.rows.len()).sum(default: 0) > 16
    block(breakable: long, width: 100%, spacing: 1.6em, {
      block(sticky: true, below: 0.8em, caption(node, all))
      inner()
    })
  }
  else if kind == "table" { ruled-table(node, all) }
  else if kind == "settings" { text(8.8pt, details(node.details, 10em)) }
  else if kind == "verdict" { verdict(node) }
  else if kind == "claims" { block(spacing: 1.4em, inner()) }
  else if kind == "claim" { claim(node, all) }
  else if kind == "tally" { grid(columns: (1fr,) * 4, gutter: 0.5em, ..node.children.map(one)) }
  else if kind == "count" { count(node) }
  else if kind == "opening" { text(9.8pt, inner()) }
  else if kind == "contents" {
    let listed = selector.or(..node.entries.map(entry => label(entry.id)))
    block(breakable: node.entries.len() > 45, above: 2.5em, outline(target: listed, indent: 1.2em))
    if node.entries.len() > 15 { pagebreak(weak: true) }
  }
  else { panic("unknown kind of node: " + kind) }
}

#title()
#text(fill: muted, report.byline)
#report.children.map(one).join()
