"""MkDocs hooks: pages from the notebooks and the public API, and mathematics that needs no script."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbconvert import MarkdownExporter

import biclusterpy

ROOT = Path(__file__).resolve().parents[1]
FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def on_files(files: Files, config: MkDocsConfig) -> None:
    changelog = "changelog.md", (ROOT / "CHANGELOG.md").read_bytes()
    for name, content in [*vignettes(), *api_reference(), changelog]:
        files.append(File.generated(config, name, content=content))


def on_page_markdown(markdown: str, **_: object) -> str:
    """Links are written to work in the repository, where vignettes/ lies beside docs/ instead of inside it."""
    markdown = re.sub(r"\]\((?:\.\./)?([\w/]+)\.ipynb", r"](\1.md", markdown)
    return markdown.replace("](../docs/", "](../")


def on_page_content(page_html: str, **_: object) -> str:
    """LaTeX becomes MathML, which browsers draw themselves."""

    def mathml(formula: re.Match[str]) -> str:
        return convert(html.unescape(formula[2]), display="block" if formula[1] == "div" else "inline")

    return FORMULA.sub(mathml, page_html)


def vignettes() -> Iterator[tuple[str, str | bytes]]:
    """Each notebook with its saved outputs, and its figures."""
    for path in sorted(ROOT.glob("vignettes/*.ipynb")):
        page, resources = MarkdownExporter().from_filename(str(path), {"output_files_dir": path.stem})
        yield f"vignettes/{path.stem}.md", page
        yield from ((f"vignettes/{name}", image) for name, image in resources["outputs"].items())


def api_reference() -> Iterator[tuple[str, str]]:
    """A page for each public module, with an entry for each of its names."""
    for name in biclusterpy.__all__:
        public = getattr(biclusterpy, name)
        if name == "settings":
            yield "api/settings.md", entry(name, type(public), "heading_level: 1", "members: false")
        else:
            entries = [entry(f"{name}.{member}", getattr(public, member)) for member in public.__all__]
            yield f"api/{name}.md", "\n\n".join([f"# {name}", public.__doc__, *entries])


def entry(title: str, documented: type, *options: str) -> str:
    lines = [f"heading: {title}", f"toc_label: {title}", *options]
    return "\n        ".join([f"::: {documented.__module__}.{documented.__name__}\n    options:", *lines])
