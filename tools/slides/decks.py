"""Write the decks into a folder, with their own copies of reveal.js and MathJax."""

import shutil
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import nbformat
import yaml

from tools.chapters import BOOK
from tools.slides.content import Slide, SlideError, slides_of

HERE = Path(__file__).parent
TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE), autoescape=True)
PACKAGES = BOOK.parent / "node_modules"
BORROWED = {
    "reveal.js/dist/reveal.js": "reveal.js",
    "reveal.js/dist/reveal.css": "reveal.css",
    "reveal.js/plugin/notes/notes.js": "notes.js",
    "reveal.js/LICENSE": "reveal.LICENSE",
    "mathjax/es5/tex-svg.js": "tex-svg.js",
    "mathjax/LICENSE": "mathjax.LICENSE",
}


def write_decks(folder: Path, chapters: list[Path]) -> None:
    decks = {path.stem: read_deck(path) for path in chapters}
    copy_scripts(folder)
    config = yaml.safe_load((BOOK / "_config.yml").read_bytes())
    route = [name for name in decks if name in config["sphinx"]["config"]["harmless_route"]]
    next_on_route = dict(pairwise(route))
    titles = {name: slides[0].title for name, slides in decks.items()}

    def write(name: str, template: str, **values: Any) -> None:
        page = TEMPLATES.get_template(f"{template}.html.jinja")
        html = page.render(book=config["title"], titles=titles, **values)
        (folder / f"{name}.html").write_text(html, encoding="utf-8")

    for name, following in zip(decks, [*list(decks)[1:], None], strict=True):
        on_route = next_on_route.get(name)
        write(name, "deck", slides=decks[name], following=following, on_route=on_route)
    write("index", "index", parts=by_part(list(decks)))


def read_deck(chapter: Path) -> list[Slide]:
    try:
        return slides_of(nbformat.read(chapter, 4))
    except SlideError as error:
        raise SlideError(f"{chapter.name}: {error}") from None


def copy_scripts(folder: Path) -> None:
    if not all((PACKAGES / source).exists() for source in BORROWED):
        raise SlideError(
            "The slides need reveal.js and MathJax. Install Node.js, then run `make slides`."
        )
    (folder / "scripts").mkdir(parents=True, exist_ok=True)
    for source, name in BORROWED.items():
        shutil.copyfile(PACKAGES / source, folder / "scripts" / name)
    for name in ("deck.css", "deck.js", "speaker.js"):
        shutil.copyfile(HERE / name, folder / name)


def by_part(names: list[str]) -> dict[str, list[str]]:
    contents = yaml.safe_load((BOOK / "_toc.yml").read_bytes())["parts"]
    captions = {entry["file"]: part["caption"] for part in contents for entry in part["chapters"]}
    parts: dict[str, list[str]] = {}
    for name in names:
        parts.setdefault(captions.get(name, "Other chapters"), []).append(name)
    return parts
