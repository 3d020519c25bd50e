// Sets the items that pdf.py prepares. Every piece of text is a string, never markup.
#let report = json(bytes(sys.inputs.data))
#let (ink, muted, teal, hairline) = ("#1c1b19", "#5c5850", "#0b5750", "#dcd8cf").map(rgb)
#let others = ("Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK JP")
#let sans = ("Noto Sans", ..others)

#set document(title: report.title)
#set text(font: ("Libertinus Serif", ..sans), size: 11pt, fill: ink, ligatures: false, hyphenate: false)
#set par(leading: 0.6em, spacing: 0.9em)
#set page(paper: "a4", margin: (x: 20mm, top: 20mm, bottom: 22mm), footer: context {
  set text(font: sans, size: 7.5pt, fill: muted)
  grid(columns: (1fr, auto), gutter: 2em, report.subtitle, counter(page).display("1 of 1", both: true))
})
#show heading: set text(font: sans, size: 10pt)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set text(size: 14pt, fill: teal)
#show heading.where(level: 2): set text(size: 11.5pt)

// A hash or an address has nowhere to wrap, and would run off the page.
#let wrappable(string) = {
  let start = 0
  for run in string.matches(regex("[!-~]{24,}")) {
    [#string.slice(start, run.start)]
    run.text.clusters().chunks(8).map(piece => box(piece.join())).join()
    start = run.end
  }
  [#string.slice(start)]
}
#let small(body) = text(font: sans, size: 8pt, fill: muted, body)
#let warning(body) = block(
  width: 100%, inset: 7pt, fill: rgb("#fdf6e7"), stroke: (left: 2pt + rgb("#a86400")), breakable: false, body,
)
#let caption(item) = text(font: sans, size: 9pt, [#strong(item.label + ".") #wrappable(item.caption)])

#let ruled(item) = block(above: 1.4em, below: 1.4em, breakable: item.rows.len() > 18 or item.rows.flatten().sum(default: "").len() > 1500, {
  block(sticky: true, below: 0.6em, caption(item))
  set text(font: sans, size: 8.5pt)
  set par(leading: 0.5em)
  let count = item.columns.len()
  table(
    columns: item.widths.map(share => share * 1fr),
    align: (x, y) => (if item.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    stroke: none,
    // Words that follow a column of numbers would otherwise run into it.
    inset: (x, y) => (y: 3.4pt, right: 4pt, left: if x > 0 and item.numeric.at(x - 1) and not item.numeric.at(x) { 9pt } else { 4pt }),
    table.header(
      table.hline(stroke: 0.9pt),
      ..item.columns.map(name => strong(wrappable(name))),
      table.hline(stroke: 0.5pt),
    ),
    ..item.rows.map(row => if row.len() < count {
      table.header(level: 2, table.cell(colspan: count, align: left, strong(wrappable(row.first()))))
    } else {
      row.map(cell => table.cell(breakable: cell.len() > 400, wrappable(cell)))
    }).flatten(),
    table.hline(stroke: 0.9pt),
  )
  for note in item.notes { block(above: 0.6em, small(wrappable(note))) }
})

#let quotation(item) = {
  block(sticky: true, below: 0.5em, text(font: sans, size: 8.5pt, strong(wrappable(item.label))))
  set text(font: ("DejaVu Sans Mono", ..sans), size: 7pt) if item.code
  // In the serif face a tilde is hard to tell from a minus sign.
  set text(font: sans, size: 8pt) if not item.code
  block(width: 100%, inset: (left: 8pt, y: 2pt), stroke: (left: 1pt + hairline), {
    for (line, from-right) in item.lines {
      set text(dir: if from-right { rtl } else { ltr })
      if line.trim() == "" { v(0.45em) }
      else { block(width: 100%, spacing: 0.55em, par(hanging-indent: if item.code { 4em } else { 0pt }, wrappable(line))) }
    }
  })
}

#block(below: 0.9em, text(font: sans, size: 19pt, strong(wrappable(report.title))))
#small(report.subtitle)
#for notice in report.notices { warning(wrappable(notice)) }

#for (index, item) in report.items.enumerate() {
  let opens = index > 0 and report.items.at(index - 1).kind == "heading"
  if item.kind == "heading" { heading(level: item.level, wrappable(item.text)) }
  else if item.kind == "lead" and opens { par(text(weight: "semibold", wrappable(item.text))) }
  else if item.kind in ("body", "lead") {
    // A line that opens a section stays with what it introduces.
    block(sticky: opens and item.text.len() < 200, par(wrappable(item.text)))
  }
  else if item.kind == "note" { block(sticky: opens, par(small(wrappable(item.text)))) }
  else if item.kind == "warning" { warning(wrappable(item.text)) }
  else if item.kind == "bullets" { list(spacing: 0.75em, ..item.items.map(wrappable)) }
  else if item.kind == "quote" { quotation(item) }
  else if item.kind == "table" { ruled(item) }
  else if item.kind == "contents" {
    block(above: 2em, breakable: false, text(font: sans, size: 8.5pt, outline(title: none, depth: 1)))
    pagebreak(weak: true)
  } else if item.kind == "figure" {
    block(above: 1.4em, below: 1.4em, breakable: false, {
      block(below: 0.7em, caption(item))
      image(bytes(item.svg), format: "svg", width: 94%, alt: item.alt)
    })
  }
}
