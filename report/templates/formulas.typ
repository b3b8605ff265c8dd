// A page for each formula, cut to its ink, and the height of its baseline on that page.
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#set text(size: 10pt, top-edge: "bounds", bottom-edge: "bounds")

#for (source, display) in json(bytes(sys.inputs.formulas)) {
  let formula = eval(source, mode: "math")
  page(if display {
    math.equation(block: true, formula.body)
    place[#metadata(0) <baseline>]
  } else {
    box(formula)
    box(context [#metadata(here().position().y.pt()) <baseline>])
  })
}
