"""Print a one-time sign-in link for an account."""

from typing import Any

from django.core.management.base import CommandParser

from clineval.accounts.links import needs_setup, setup_link, sign_in_link
from clineval.management.base import ClinEvalCommand
from clineval.site.people import reset_two_factor
from studies import audit
from studies.errors import Refused


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email", nargs="?", help="leave it out to set up the first site admin")
        parser.add_argument(
            "--reset-two-factor", action="store_true", help="also turn their second factor off"
        )

    def handle(self, *args: Any, email: str | None, **options: Any) -> None:
        if email is None:
            if not needs_setup():
                raise Refused("This site has its admin. Give the address of the account to open.")
            self.stdout.write(setup_link())
            return
        user = self.account(email)
        if options["reset_two_factor"]:
            reset_two_factor(user, audit.COMMAND_LINE)
        audit.record(None, audit.COMMAND_LINE, "account.link_copied", user)
        self.stdout.write(sign_in_link(user))
