"""The `clineval` command: Django's management commands, with a help page of our own."""

import ast
import atexit
import gc
import os
import sys
from pathlib import Path

COMMANDS = Path(__file__).parent / "management" / "commands"


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clineval.settings")
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(usage())
        return
    atexit.register(gc.freeze)  # Spares a last search for cycles, a tenth of a short report.
    from django.core.management import execute_from_command_line

    execute_from_command_line(["clineval", *sys.argv[1:]])


def usage() -> str:
    # The summaries are read from the source: importing every command would take seconds.
    lines = [
        f"  {path.stem:<12} {summary.splitlines()[0]}"
        for path in sorted(COMMANDS.glob("[a-z]*.py"))
        if (summary := ast.get_docstring(ast.parse(path.read_bytes())))
    ]
    more = "Run `clineval COMMAND --help` for a command's options."
    return "\n".join(["usage: clineval COMMAND [options]", "", *lines, "", more])
