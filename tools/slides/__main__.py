"""Write the decks into the site, with their own copies of reveal.js and MathJax."""

import re
import shutil
import sys
from pathlib import Path

import jinja2
import nbformat
import yaml

from tools.chapters import BOOK, SITE
from tools.slides.content import slides_of

HERE = Path(__file__).parent
PACKAGES = BOOK.parent / "node_modules"
BORROWED = {
    "reveal.js/dist/reveal.js": "reveal.js",
    "reveal.js/dist/reveal.css": "reveal.css",
    "reveal.js/plugin/notes/notes.js": "notes.js",
    "reveal.js/LICENSE": "reveal.LICENSE",
    "mathjax/es5/tex-svg.js": "tex-svg.js",
    "mathjax/LICENSE": "mathjax.LICENSE",
}


def write_decks(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "scripts").mkdir(parents=True)
    for source, name in BORROWED.items():
        shutil.copyfile(PACKAGES / source, folder / "scripts" / name)
    for name in ("deck.css", "deck.js"):
        shutil.copyfile(HERE / name, folder / name)

    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE), autoescape=True)
    book = yaml.safe_load((BOOK / "_config.yml").read_bytes())["title"]
    decks = {}
    for part in yaml.safe_load((BOOK / "_toc.yml").read_bytes())["parts"]:
        paths = [BOOK / f"{entry['file']}.ipynb" for entry in part["chapters"]]
        if chapters := [slides_of(nbformat.read(path, 4)) for path in paths if path.exists()]:
            name = re.sub(r"\W+", "_", part["caption"].lower()) + ".html"
            deck = decks[name] = {"book": book, "part": part["caption"], "chapters": chapters}
            (folder / name).write_text(
                templates.get_template("deck.html.jinja").render(deck), encoding="utf-8"
            )
    index = templates.get_template("index.html.jinja").render(book=book, decks=decks)
    (folder / "index.html").write_text(index, encoding="utf-8")


if __name__ == "__main__":
    if not all((PACKAGES / source).exists() for source in BORROWED):
        sys.exit("The slides need reveal.js and MathJax. Install Node.js, then run `make slides`.")
    write_decks(SITE / "slides")
    print(f"Open {SITE / 'slides/index.html'}")
