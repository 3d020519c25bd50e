"""Lay out part of a protocol document as form controls. `reading` is the way back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from studies.editor.options import ASKED_IF, Document, Options, options_for
from studies.editor.reading import blank, control_name, has_rows
from studies.protocol.base import Part, Place
from studies.protocol.rubric import CHOICES
from studies.protocol.settings import Setting, settings_of

# Usually one line, but too long to be read in a box that does not wrap.
_SENTENCES = {"question", "label", "description", "source"}


@dataclass
class Option:
    value: str
    label: str
    chosen: bool


@dataclass
class Control:
    name: str
    label: str
    hint: str = ""
    # line, number, text, flag, radios, select, ticks; or group, rows and row, which hold others.
    widget: str = "line"
    value: Any = ""
    options: list[Option] = field(default_factory=list)
    children: list["Control"] = field(default_factory=list)
    noun: str = ""
    least_lines: int = 2
    optional: bool = False
    hidden: bool = False
    unusual: bool = False
    focus: bool = False
    error: str = ""
    consequence: str = ""

    @property
    def id(self) -> str:
        return "id_" + self.name.replace(".", "-")

    @property
    def key(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def lines(self) -> int:
        """The height of a text box that shows its text without scrolling, within reason."""
        return min(
            20, max(self.least_lines, sum(1 + len(line) // 75 for line in self.value.split("\n")))
        )

    @property
    def adding(self) -> str:
        return f"Add {'an' if self.noun[0] in 'aeiou' else 'a'} {self.noun}"

    @property
    def is_brief(self) -> bool:
        return sum(len(option.label) + 6 for option in self.options) < 80

    def walk(self) -> Iterable["Control"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass
class Layout:
    document: Document
    dimension: Document

    def controls(
        self, part: type[Part], values: Mapping[str, Any], place: Place = ()
    ) -> list[Control]:
        controls = []
        for name, value in values.items():
            setting = settings_of(part)[name]
            control = self._control(setting, value, (*place, name))
            asked_if = ASKED_IF.get((part.__name__, name))
            control.hidden = bool(asked_if and not asked_if(values, self.document))
            control.unusual = value != setting.default
            if name == "levels" and values["kind"] in CHOICES:
                _as_options(control)
            controls.append(control)
        if "key" in values:  # A key is made from the name unless someone wants to choose it.
            controls.sort(key=lambda control: control.key == "key")
        return controls

    def _control(self, setting: Setting, value: Any, place: Place) -> Control:
        control = Control(control_name(place), setting.title, setting.hint, noun=setting.noun)
        control.optional = setting.optional
        if has_rows(setting):
            control.widget = "rows"
            control.children = [self._row(setting, v, (*place, n)) for n, v in enumerate(value)]
        elif setting.part:
            control.widget, control.value = "group", value is not None
            control.children = self.controls(setting.part, value or blank(setting.part), place)
        elif (options := self._options(setting)) is not None:
            _offer(control, setting, options, value)
        elif setting.kind == "flag" and setting.shape == "one":
            control.widget, control.value = "flag", value
        else:
            _type_in(control, setting, value)
        return control

    def _row(self, setting: Setting, value: Any, place: Place) -> Control:
        label = f"{setting.noun.capitalize()} {int(place[-1]) + 1}"
        if not setting.part:
            children = [Control(control_name(place), label, widget="text", value=value)]
        else:
            children = self.controls(setting.part, value, place)
        return Control(control_name(place), label, widget="row", children=children)

    def _options(self, setting: Setting) -> Options | None:
        if source := setting.extra.get("picks"):
            return options_for(source, self.document, self.dimension)
        if setting.kind == "flag" and setting.optional:
            return [(True, "Yes"), (False, "No")]
        return list(setting.choices.items()) or None


def _as_options(levels: Control) -> None:
    """A choice has no scores: its numbers are only what data files call its options."""
    levels.label, levels.noun = "Options", "option"
    words = {"value": "Code", "description": "What this option means"}
    for number, row in enumerate(levels.children, 1):
        row.label = f"Option {number}"
        for control in row.children:
            control.label = words.get(control.key, control.label)


def _offer(control: Control, setting: Setting, options: Options, value: Any) -> None:
    chosen = value if setting.shape == "list" else [] if value in (None, "") else [value]
    labels = dict(options)
    # A choice that has gone stays in view with its fault, and is not dropped unseen.
    labels |= {value: str(value) for value in chosen if value not in labels}
    # Boxes post in the order of the page, so the ticked ones are laid out in their stored order.
    stored = iter(dict.fromkeys(chosen))
    order = [next(stored) if value in chosen else value for value in labels]
    control.options = [Option(str(value), labels[value], value in chosen) for value in order]
    if setting.shape == "list":
        control.widget = "ticks"
    elif setting.choices and not setting.optional:
        control.widget = "radios"
    else:
        control.widget = "select"
        control.options.insert(0, Option("", "None" if setting.optional else "Choose", not chosen))


def _type_in(control: Control, setting: Setting, value: Any) -> None:
    if setting.shape == "one":
        control.value = _typed(value)
        if setting.extra.get("multiline") or "\n" in control.value:
            control.widget = "text"
        elif setting.name in _SENTENCES:
            control.widget, control.least_lines = "text", 1
        elif setting.kind != "text":
            control.widget = "number"
        return
    if setting.shape == "list":
        lines, form = [_typed(entry) for entry in value], "One to a line."
    else:
        lines = [f"{name}: {_typed(entry)}" for name, entry in value.items()]
        form = "One to a line, as “name: value”."
    control.widget, control.value = "text", "\n".join(lines)
    control.hint = f"{control.hint} {form}".strip()


def _typed(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def find(controls: list[Control], place: Place) -> list[Control]:
    """The controls that lead to a place, outermost first; it may go deeper than they do."""
    for control in controls:
        name = control_name(place)
        if name == control.name or name.startswith(control.name + "."):
            return [control, *find(control.children, place)]
    return []
