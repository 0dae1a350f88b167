"""Which parts of a chapter become slides. The prose that does not becomes the speaker's notes."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tools.chapters import tagged


@dataclass
class Slide:
    title: str
    body: str  # HTML
    kind: str
    notes: list[str] = field(default_factory=list)


def for_mathjax(formula: str, options: dict[str, Any]) -> str:
    return rf"\[{escape(formula)}\]" if options["display_mode"] else rf"\({escape(formula)}\)"


render = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=for_mathjax).render


def slides_of(notebook: Any) -> list[Slide]:
    opening, *cells = notebook.cells
    slides = [title_slide(opening.source)]
    heading, before = slides[0].title, ""
    waiting: list[str] = []  # notes of a section that has no slide yet
    for cell in cells:
        for piece in [cell] if cell.cell_type == "code" else cell.source.split("\n\n"):
            if not isinstance(piece, str):
                new = from_code(heading, piece)
            elif piece == "## Exercises":
                return slides
            elif piece.startswith("## "):
                heading = piece.removeprefix("## ")
                continue
            else:
                new, before = from_prose(heading, piece, before), piece
                if not new:
                    (slides[-1].notes if slides[-1].title == heading else waiting).append(
                        render(piece)
                    )
            if new:
                new[0].notes, waiting = waiting, []
                slides += new
    return slides


def title_slide(opening: str) -> Slide:
    title, *paragraphs = opening.split("\n\n")
    shown = [text for text in paragraphs if re.match(r"\*\*(.*\?\*\*$|Objectives)|- |> ", text)]
    notes = [render(text) for text in paragraphs if text not in shown]
    return Slide(title.removeprefix("# "), render("\n\n".join(shown)), "chapter", notes)


def from_prose(heading: str, paragraph: str, before: str) -> list[Slide]:
    if paragraph.startswith("**Predict.**"):
        return [Slide(heading, render(paragraph), "predict")]
    if paragraph.startswith("$$"):  # A formula ends the sentence before it.
        return [Slide(heading, render(f"{before}\n\n{paragraph}"), "formula")]
    if re.match(r"\| |- |1\. ", paragraph):
        return [Slide(heading, render(paragraph), "list")]
    return []


def from_code(heading: str, cell: Any) -> list[Slide]:
    shown = [output.get("data", {}) for output in cell.outputs]
    pages = [data["text/html"] for data in shown if "text/html" in data]
    if tagged(cell, "quiz"):  # It is stored with one question a line.
        return [Slide(heading, question, "quiz") for question in pages[0].splitlines()]
    slides = []
    for picture in (data["image/png"].strip() for data in shown if "image/png" in data):
        alt = escape(cell.metadata.mystnb.image.alt)
        image = f'<img src="data:image/png;base64,{picture}" alt="{alt}">'
        slides.append(Slide(heading, image, "figure"))
    if tagged(cell, "slide"):
        printed = "".join(output.get("text", "") for output in cell.outputs)
        code = f"<pre><code>{escape(cell.source)}</code></pre><pre><b>{escape(printed)}</b></pre>"
        slides.append(Slide(heading, "".join(pages) or code, "output"))
    return slides
