"""A generated page: a template of templates/, rendered, as a file that MkDocs reads."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import formatters, highlight, lexers  # type: ignore[import-untyped]

from tidl_regress.logs.signature import without_colour
from tidl_regress.text import counted


class _Prose(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.startswith(("https://", "http://"))


_PROSE = _Prose("js-default").disable("image")  # an image would be a request to another host
_CODE_SPANS = MarkdownIt("zero").enable("backticks")
_LEXER, _FORMATTER = lexers.PythonLexer(), formatters.HtmlFormatter(wrapcode=True)


@cache
def prose(text: str) -> Markup:
    """A case's Markdown, with no raw HTML and with links only to the web."""
    return Markup(f'<div class="prose">{_PROSE.render(text)}</div>')


def has_page(name: str) -> bool:
    """A case may list any text as an operator, and only a plain word can be an address."""
    return bool(re.fullmatch(r"\w+", name, re.A))


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.tests["page"] = has_page
TEMPLATES.filters |= {
    "prose": prose,
    "sentence": lambda text: Markup(_CODE_SPANS.renderInline(text)),
    "python": lambda code: Markup(highlight(code, _LEXER, _FORMATTER)),
    "spaced": lambda name: name.replace("-", " "),
    "counted": counted,
    "without_colour": without_colour,
}


@dataclass(frozen=True)
class Page:
    address: str
    """From the site's root, such as cases/grouped_deconv."""
    title: str
    template: str
    values: Mapping[str, Any]

    @property
    def source(self) -> str:
        """The HTML travels in the header, for theme/main.html: Markdown would be slow, and would alter it.

        The body has only the headings, from which the theme makes its table of contents.
        """
        html = TEMPLATES.get_template(self.template).render(self.values, title=self.title)
        headings = re.findall(r'<h2 id="[\w-]+">([^<]+)', html)
        header = {
            "title": escape(self.title),  # the theme does not escape it
            "hide": ["navigation"] if headings else ["navigation", "toc"],
            "html": html.replace('href="/', 'href="' + "../" * (self.address.count("/") + 1)),
        }
        dumped = yaml.dump(header, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), default_style='"')
        return f"---\n{dumped}---\n" + "".join(f"\n## {heading}\n" for heading in headings)
