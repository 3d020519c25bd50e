"""The options that choose a model, for a system or a judge."""

from argparse import _ActionsContainer
from typing import Any

from generation.connections.actions import connection_named
from generation.providers.settings import EFFORTS, SETTINGS


def add_model_options(parser: _ActionsContainer) -> None:
    add = parser.add_argument
    add("--model", default="")
    add("--temperature", type=float)
    add("--max-tokens", type=int)
    add("--reasoning-effort", choices=EFFORTS)
    add("--seed", type=int)
    add("--notes", default="", help="for the report, such as the model's training cut-off")


def model_from(options: dict[str, Any]) -> dict[str, Any]:
    """The fields of a recipe."""
    return {
        "connection": connection_named(options["connection"]) if options["connection"] else None,
        "model": options["model"],
        "notes": options["notes"],
        "settings": {name: options[name] for name in SETTINGS if options[name] is not None},
    }


def show(title: str, details: dict[str, str]) -> str:
    return "\n  ".join([title, *(f"{label}: {text}" for label, text in details.items())])
