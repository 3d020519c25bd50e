"""What the docs name exists: commands and their options, settings, links, files and functions."""

import re
import shlex
import shutil
from argparse import _SubParsersAction
from functools import cache
from pkgutil import resolve_name

import pytest
from django.core.management import call_command, get_commands, load_command_class

from clineval.cli import COMMANDS
from tests.support.services import ROOT

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}
PACKAGES = "clineval|studies|generation|ratings|analysis"
FOLDERS = f"{PACKAGES}|tests|benchmarks|deploy|docs|scripts|static|templates"
# Of Docker Compose and the benchmarks.
OTHER_OPTIONS = {"--help", "--scale", "--cases", "--write", "--peers"}


def mentions(pattern):
    """Each match, beside the page that it is on."""
    for path, text in PAGES.items():
        for found in re.findall(pattern, text.replace("\\\n", " "), re.MULTILINE):
            yield path, found


@cache
def parser_of(name):
    return load_command_class(get_commands()[name], name).create_parser("clineval", name)


def options_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, _SubParsersAction):
            for verb in action.choices.values():
                yield from options_of(verb)


def test_every_line_that_runs_clineval_parses():
    before, after = r"^ *(?:docker [\w -]+ |[A-Z_]+=\S+ )?", r"(?: [<>].*)?$"
    lines = list(mentions(rf"{before}(?:clineval|scripts/run) ([a-z].*?){after}"))
    assert len(lines) > 50
    for path, line in lines:
        name, *arguments = shlex.split(line, comments=True)
        try:
            parser_of(name).parse_args(arguments)
        except Exception as error:
            pytest.fail(f"{path.name}: clineval {line}: {error}")


def test_every_option_exists():
    for path, (name, rest) in mentions(r"`clineval ([a-z]+)([^`]*)`"):
        assert set(re.findall(r"--[\w-]+", rest)) <= set(options_of(parser_of(name))), path.name
    known = {o for path in COMMANDS.glob("[a-z]*.py") for o in options_of(parser_of(path.stem))}
    named = mentions(r"`(--[\w-]+)")
    assert [(path.name, o) for path, o in named if o not in known | OTHER_OPTIONS] == []


def test_the_settings_described_are_those_that_are_read():
    pattern = r"\bCLINEVAL_[A-Z_]+|\b(?:DATABASE|REDIS)_URL"
    read = set(re.findall(pattern, (ROOT / "clineval" / "settings.py").read_text(encoding="utf-8")))
    assert {name for _, name in mentions(pattern)} == read


def anchors_of(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_links_every_page():
    from_readme = {ROOT / "README.md"}
    for path, (file, anchor) in mentions(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)"):
        target = (path.parent / file).resolve() if file else path
        assert target.exists(), f"{path.name}: {file}"
        assert not anchor or anchor in anchors_of(PAGES[target]), f"{path.name}: {file}#{anchor}"
        if path.name == "README.md":
            from_readme.add(target)
    assert PAGES.keys() - from_readme == set()


def test_every_file_and_function_exists():
    files = mentions(rf"(?<![\w/.…-])((?:{FOLDERS})/[\w/-]*(?:\.[a-z]+)?)")
    assert [(path.name, file) for path, file in files if not (ROOT / file).exists()] == []
    for path, name in mentions(rf"`@?((?:{PACKAGES})(?:\.\w+)+)[`(]"):
        if not re.fullmatch(r"\w+\.(csv|xlsx|zip|json|published|primary_outcome)", name):
            try:
                resolve_name(name)
            except (ImportError, AttributeError):
                pytest.fail(f"{path.name}: {name}")


def test_the_examples_of_analysing_a_file_run(tmp_path, monkeypatch, capsys):
    page = PAGES[ROOT / "docs" / "analyse.md"]
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"(?m)^ +clineval (.*)", page):
        call_command(*shlex.split(line, comments=True))
    assert "Design found" in capsys.readouterr().out
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("Example chatbot 1")
