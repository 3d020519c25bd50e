"""Make, list or revoke an account's API tokens."""

from typing import Any

from django.core.management.base import CommandParser

from clineval.api import tokens
from clineval.management.base import ClinEvalCommand
from studies.audit import COMMAND_LINE
from studies.errors import Refused
from studies.models import Token


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        add = verbs.add_parser("create", help="print a new token").add_argument
        add("email")
        add("--name", default="Command line")
        add("--scope", nargs="+", choices=Token.Scope.values, default=[Token.Scope.READ])
        add("--study", metavar="SLUG", help="default: all of the account's")
        add("--days", type=int, default=90)
        verbs.add_parser("list", help="list every account's tokens")
        verbs.add_parser("revoke", help="end a token").add_argument("number", type=int)

    def handle(self, *args: Any, verb: str, **options: Any) -> None:
        if verb == "create":
            self.create(options)
        elif verb == "list":
            for token in Token.objects.select_related("user", "study").order_by("pk"):
                reach = token.study.slug if token.study else "all studies"
                facts = [token.pk, token.state, token.user.email, reach, ",".join(token.scopes)]
                self.stdout.write("\t".join(map(str, [*facts, token.name])))
        elif found := Token.objects.filter(pk=options["number"]).first():
            tokens.revoke_token(found, COMMAND_LINE)
            self.stdout.write(f"Revoked token {found.pk}.")
        else:
            raise Refused("No token has this number. `clineval token list` shows them.")

    def create(self, options: dict[str, Any]) -> None:
        user = self.account(options["email"])
        study = self.study(options["study"]) if options["study"] else None
        limits = (options["scope"], study, options["days"])
        self.stdout.write(tokens.create_token(user, COMMAND_LINE, options["name"], *limits)[1])
