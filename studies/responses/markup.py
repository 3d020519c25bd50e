"""Turn a model's Markdown into safe HTML without losing a character that carries meaning."""

import html
import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from studies.responses import markdown_rules as rules

#: The parser silently drops what is nested deeper, so such text is shown as written.
MAX_NESTING = 40

_ADDRESS = r"https?://(?:[^\s<>\"()\[\]]|\([^\s<>\"()]{0,200}\))+"
_REFERENCE = re.compile(
    rf"(?<!!)\[(?P<label>[^\[\]]{{1,300}})\]\((?P<target>{_ADDRESS})\)"
    rf"|(?P<address>{_ADDRESS})(?<![.,;:!?'])"
    r"|\[(?P<numbers>\d{1,3}(?:[,–-] ?\d{1,3}){0,30})\]"
)
# Control characters, and the overrides that can show "10 mg" as "gm 01".
_UNSEEN = re.compile("[\x01-\x08\x0e-\x1f\x7f\u202d\u202e]")
_DIRECTED = {"p", "h3", "ul", "ol"}


def render(text: str, sources: Collection[str] = ()) -> str:
    """HTML for `text`, to go inside an element of class `clinical`.

    A mark such as [2] links to the element `source-2` if "2" is among `sources`.
    """
    return (_remembered if len(text) < 20_000 else _render)(text, tuple(sources))


def _render(text: str, sources: tuple[str, ...]) -> str:
    parser, env = _parser(), {"sources": sources}
    tokens = parser.parse(text, env)
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        return as_written(text)
    for token in tokens:
        if token.nesting == 1 and token.tag in _DIRECTED and token.level == 0:
            token.attrSet("dir", "auto")
    return _cleaner().clean(parser.renderer.render(tokens, parser.options, env))


# A response goes to each of its raters at about the same time, and a case with each response.
_remembered = lru_cache(maxsize=1024)(_render)


def as_written(text: str) -> str:
    """HTML that shows every character of `text`, with no formatting."""
    return f'<div class="as-written" dir="auto">{_escape(text)}</div>'


def _escape(text: str) -> str:
    return html.escape(_UNSEEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", text))


def _link(address: str) -> str:
    shown = _escape(address)
    return f'<a class="address" href="{shown}" target="_blank">{shown}</a>'


def _reference(found: re.Match[str], sources: Collection[str]) -> str:
    if found["target"]:
        # The address stays in view: whether a source is real is part of what is rated.
        label = found["label"]
        return f"{_escape(f'[{label}]' if label.isdigit() else label)} ({_link(found['target'])})"
    if found["address"]:
        return _link(found["address"])

    def cite(number: re.Match[str]) -> str:
        if number[0].strip("[]") not in sources:
            return number[0]
        return f'<a class="cite" href="#source-{number[0].strip("[]")}">{number[0]}</a>'

    return re.sub(r"\[?\d+\]?", cite, found[0])


class _Renderer(RendererHTML):
    """A method named after a type of token renders it."""

    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        content, parts, done = tokens[idx].content, [], 0
        if "[" in content or "://" in content:
            for found in _REFERENCE.finditer(content):
                parts += [_escape(content[done : found.start()]), _reference(found, env["sources"])]
                done = found.end()
        return "".join(parts) + _escape(content[done:])

    def script(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        name, content = tokens[idx].tag, _escape(tokens[idx].content)
        # Without the caret, a screen reader or a copy would turn 10<sup>9</sup> into 109.
        spoken = '<span class="unseen">^</span>' if name == "sup" else ""
        return f"<{name}>{spoken}{content}</{name}>"

    def code_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"<code>{_escape(tokens[idx].content)}</code>"

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        info = tokens[idx].info.strip()
        first_line = f"<small>{_escape(info)}</small>\n" if info else ""
        return f'<pre dir="auto">{first_line}{_escape(tokens[idx].content)}</pre>\n'

    def list_item_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        item = tokens[idx]
        signed = item.meta["list"].attrGet("class") == "signed"
        sign = f'<span class="sign">{item.markup} </span>' if signed else ""
        return f"<li{self.renderAttrs(item)}>{sign}"

    def table_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        # Focusable, so that a wide table can be scrolled from the keyboard. The table and not its
        # frame, for which a screen reader has no name.
        return '<div class="wide"><table dir="auto" tabindex="0">\n'

    def table_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</table></div>\n"


@cache
def _parser() -> MarkdownIt:
    options = {"breaks": True, "maxNesting": MAX_NESTING}
    parser = MarkdownIt("zero", options, renderer_cls=_Renderer)
    interrupts: Any = {"alt": ["paragraph", "list"]}
    parser.block.ruler.at("table", rules.table, interrupts)
    parser.block.ruler.at("heading", rules.heading, interrupts)
    parser.block.ruler.at("hr", rules.rule, interrupts)
    parser.inline.ruler.at("emphasis", rules.emphasis)
    parser.inline.ruler.at("escape", rules.escape)
    parser.inline.ruler.at("html_inline", rules.tag)
    parser.core.ruler.after("block", "list_marks", rules.list_marks)
    # Left off: quotes (`> 38.5`), strikethrough (`2~4`), images, link definitions, indented code.
    parser.enable(["table", "heading", "hr", "list", "fence"])
    parser.enable(["emphasis", "escape", "html_inline", "newline", "backticks", "entity"])
    return parser


@cache
def _cleaner() -> nh3.Cleaner:
    """A second line of defence: the renderer escapes all text and writes only these elements."""
    inline = {"a", "br", "code", "em", "small", "span", "strong", "sub", "sup"}
    blocks = {"div", "hr", "li", "pre", "table", "tbody", "td", "th", "tr", *_DIRECTED}
    return nh3.Cleaner(
        tags=inline | blocks,
        attributes={
            "*": {"class", "dir"},
            "a": {"href", "target"},
            "table": {"tabindex"},
            "li": {"value"},
        },
        url_schemes={"http", "https"},
        link_rel="noopener noreferrer",
    )
