from argparse import SUPPRESS
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from clineval.accounts.models import User
from clineval.base import store
from studies.errors import Refused
from studies.models import Study

_DJANGO_OPTIONS = {"version", "verbosity", "settings", "pythonpath", "no_color", "force_color"}


class ClinEvalCommand(BaseCommand):
    """Prepares the store, and turns a refusal into one message and a non-zero exit.

    The first line of a command module's docstring is its entry in `clineval --help`.
    """

    needs_store = True
    requires_system_checks: list[str] = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for action in parser._actions:
            if action.dest in _DJANGO_OPTIONS:
                action.help = SUPPRESS
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_store:
                store.prepare()
            return super().execute(*args, **options)
        except Refused as refusal:
            raise CommandError(str(refusal)) from refusal
        except OSError as error:
            about = f"Cannot use {error.filename}: {error.strerror}." if error.filename else error
            raise CommandError(about) from error
        except OperationalError as error:
            raise CommandError(f"The database could not be used: {error}") from error

    def note(self, text: str) -> None:
        """To standard error, but not in an error's red."""
        self.stderr.write(text, style_func=str)

    def account(self, email: str) -> User:
        if user := User.objects.filter(email=email.strip().lower(), is_active=True).first():
            return user
        raise Refused(
            f"No active account has the address {email}. "
            "A site admin adds accounts, and a coordinator adds raters."
        )

    def study(self, slug: str) -> Study:
        if study := Study.objects.filter(slug=slug).first():
            return study
        known = ", ".join(
            sorted(Study.objects.filter(deleted_at=None).values_list("slug", flat=True))
        )
        raise Refused(f"There is no study called “{slug}”. Studies here: {known or 'none yet'}.")
