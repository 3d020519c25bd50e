"""Add, change, list, test or remove a connection to a model provider."""

import os
from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from clineval.management.base import ClinEvalCommand
from generation.connections import actions
from generation.models import Connection
from generation.providers.template import parse_outcomes, parse_request
from studies.audit import COMMAND_LINE
from studies.errors import Refused

FIELDS = ("provider", "url", "concurrency", "calls_per_minute", "timeout")


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: ArgumentParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        _add_fields(verbs.add_parser("add", help="add a connection"), required=True)
        _add_fields(verbs.add_parser("change", help="change what is given"), required=False)
        verbs.add_parser("list", help="list the connections")
        test = verbs.add_parser("test", help="ask a model for a few words")
        test.add_argument("name")
        test.add_argument("--model", default="")
        verbs.add_parser("remove", help="remove an unused connection").add_argument("name")

    def handle(self, *args: Any, verb: str, **options: Any) -> None:
        if verb == "list":
            for each in Connection.objects.order_by("name"):
                self.stdout.write(f"{each.name}\t{each.provider}\t{each.url}")
        elif verb == "add":
            self.save(Connection(name=options["name"], for_every_study=True), options)
        elif verb == "change":
            self.save(actions.connection_named(options["name"]), options)
        elif verb == "test":
            connection = actions.connection_named(options["name"])
            self.stdout.write(actions.check_connection(connection, options["model"]))
        else:
            actions.remove_connection(actions.connection_named(options["name"]), COMMAND_LINE)
            self.stdout.write(f"Removed {options['name']}.")

    def save(self, connection: Connection, options: dict[str, Any]) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() & FIELDS:
            setattr(connection, name, given[name])
        # What was set for another provider means nothing to this one.
        own = actions.OPTIONS[connection.provider]
        kept = {name: value for name, value in connection.options.items() if name in own}
        connection.options = kept | _provider_options(connection.provider, given)
        studies = list(connection.studies.all()) if connection.pk else []
        if "study" in given:
            connection.for_every_study, studies = False, list(map(self.study, given["study"]))
        elif given["every_study"]:
            connection.for_every_study, studies = True, []
        key = os.environ.get(given["key_env"], "") if "key_env" in given else None
        if key == "":
            raise Refused(f"The environment variable {given['key_env']} is not set.")
        actions.save_connection(connection, COMMAND_LINE, key, studies)
        who = "every study" if connection.for_every_study else ", ".join(s.slug for s in studies)
        self.stdout.write(f"Saved {connection.name} ({connection.url}), for {who}.")


def _add_fields(parser: ArgumentParser, required: bool) -> None:
    add = parser.add_argument
    add("name")
    add("--provider", choices=Connection.Provider.values, required=required)
    add("--url", required=required)
    add("--key-env", metavar="VAR", help="the environment variable that holds the key")
    add("--concurrency", type=int, help="calls at once (default: 8)")
    add("--calls-per-minute", type=int, help="default: no limit")
    add("--timeout", type=int, help="seconds for one call (default: 300)")
    who = parser.add_mutually_exclusive_group().add_argument
    who("--study", action="append", metavar="SLUG", help="only these studies")
    who("--every-study", action="store_true", help="the default for a new connection")
    add("--api-version", help="azure: the API version")
    add("--older-protocol", action=BooleanOptionalAction, help="send max_tokens and no store")
    add("--request", metavar="JSON", help='http: such as {"question": "{{prompt}}"}, or @FILE')
    add("--answer-path", help="http: where the reply holds the answer (default: answer)")
    add("--citations-path", help="http: where it holds the list of citations")
    add("--outcome-path", help="http: where it holds the outcome")
    add("--version-path", help="http: where it holds the model's version")
    add("--outcome", dest="outcomes", action="append", metavar="THEIRS=OURS", help="http")
    add("--key-header", help="http: the header that carries the key (default: Authorization)")


def _provider_options(provider: str, given: dict[str, Any]) -> dict[str, Any]:
    options = {
        name: given[name] for names in actions.OPTIONS.values() for name in names if name in given
    }
    for name in options.keys() - actions.OPTIONS[provider]:
        raise Refused(f"--{name.replace('_', '-')} does not apply to the provider {provider}.")
    if text := options.get("request"):
        options["request"] = parse_request(Path(text[1:]).read_bytes() if text[0] == "@" else text)
    if "outcomes" in options:
        options["outcomes"] = parse_outcomes(options["outcomes"])
    return options
