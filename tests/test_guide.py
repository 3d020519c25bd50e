"""The worked examples run as printed, and the reference agrees with the parsers."""

import re
import shlex
import shutil

import pytest
from django.core.management import call_command, load_command_class

from clineval.cli import COMMANDS
from generation.models import JudgeScore
from ratings.models import Referral, Resolution
from tests.support.judges import items_in, scoring
from tests.support.model_server import Say
from tests.support.services import ROOT

GUIDE, REFERENCE = (
    (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")
    for name in ("worked-examples", "commands")
)
ROWS = re.findall(r"(?m)^\| `clineval ([^`]+)` \|[^|]*\|(.*)\|$", REFERENCE)


def test_the_worked_examples_run(transactional_db, model_server, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    judge = scoring(lambda response: 3)
    model_server.script = lambda r: judge(r) if items_in(r) else Say("Rest.")
    for line in re.findall(r"(?m)^clineval (.*)", GUIDE + REFERENCE):
        call_command(*shlex.split(line.replace("http://localhost:11434", model_server.url)))

    assert "the specialist and resident raters" in (tmp_path / "consult.html").read_text("utf-8")
    assert "Bland-Altman plot of Bottom-up" in (tmp_path / "icu.html").read_text("utf-8")
    ended = Resolution.objects.current().filter(review__study__slug="bedside")
    printed = re.findall(r"(?m)^\| (Q\d) \|.*\| (\w+) \|$", GUIDE)
    assert sorted(ended.values_list("review__case__code", "how")) == printed
    assert Referral.objects.get(study__slug="bedside").verdict.upheld
    assert JudgeScore.objects.filter(judge__study__slug="icu").count() == 72
    assert (tmp_path / "education.pdf").read_bytes().startswith(b"%PDF")


def test_the_reference_has_every_command():
    assert {line.split()[0] for line, _ in ROWS} == {p.stem for p in COMMANDS.glob("[a-z]*.py")}


@pytest.mark.parametrize(("line", "options"), ROWS, ids=[line for line, _ in ROWS])
def test_a_row_of_the_reference_parses(line, options, capsys):
    name, *arguments = line.split()
    parser = load_command_class("clineval", name).create_parser("clineval", name)
    parser.parse_args(arguments)
    with pytest.raises(SystemExit):
        parser.parse_args([*arguments, "--help"])
    assert set(re.findall(r"--[\w-]+", options)) <= set(
        re.findall(r"--[\w-]+", capsys.readouterr().out)
    )
