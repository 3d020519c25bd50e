"""Create, launch, close, unblind, archive or delete a study."""

import re
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from clineval.management.base import ClinEvalCommand
from clineval.site.records import archiving, deleting
from ratings.lifecycle import actions
from ratings.lifecycle.checklist import checklist, preview
from ratings.lifecycle.closing import what_is_open
from studies import key
from studies.actions import create_study
from studies.audit import COMMAND_LINE
from studies.errors import Refused
from studies.presets import PRESETS, load_preset
from studies.protocol.files import read_protocol

PLAIN_VERBS = {
    "unblind": (key.unblind, "Unblinded {}."),
    "archive": (archiving.archive, "Archived {}."),
    "unarchive": (archiving.unarchive, "Took {} out of the archive."),
}


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        create = verbs.add_parser("create", help="start a draft")
        launch = verbs.add_parser("launch", help="freeze the protocol and give out the responses")
        close = verbs.add_parser("close", help="end rating and settle what is open")
        unblind = verbs.add_parser("unblind", help="show the study's staff the systems' names")
        archive = verbs.add_parser("archive", help="keep a closed study from changing")
        unarchive = verbs.add_parser("unarchive", help="take it out of the archive")
        delete = verbs.add_parser("delete", help="remove it and all its data, for good")
        delete.add_argument("--yes", action="store_true", help="needed: it cannot be undone")
        for verb in (create, launch, close, unblind, archive, unarchive, delete):
            verb.add_argument("slug", metavar="SLUG", help="the study's short name")
        source = create.add_mutually_exclusive_group(required=True)
        source.add_argument("--preset", choices=list(PRESETS))
        source.add_argument("--protocol", type=Path, metavar="FILE", help="a protocol as YAML")
        create.add_argument("--title", default="", help="default: the short name")
        create.add_argument("--seed", type=int, help="for samples of cases; default: random")
        create.add_argument("--plan-seed", help="to repeat a study's lists; default: random")
        for verb in (launch, close):
            verb.add_argument("--check", action="store_true", help="say what it would do, and stop")

    def handle(self, *args: Any, verb: str, slug: str, **options: Any) -> None:
        if verb == "create":
            self.create(slug, options)
        elif verb == "launch":
            self.launch(slug, options["check"])
        elif verb == "close":
            self.close(slug, options["check"])
        elif verb == "delete":
            self.delete(slug, options["yes"])
        else:
            action, done = PLAIN_VERBS[verb]
            action(self.study(slug), COMMAND_LINE)
            self.stdout.write(done.format(slug))

    def delete(self, slug: str, confirmed: bool) -> None:
        study = self.study(slug)
        if not confirmed:
            raise Refused(f"Deleting “{study.title}” cannot be undone. To go ahead, add --yes.")
        deleting.delete_study(study, COMMAND_LINE)
        deleting.purge_studies()
        self.stdout.write(f"Deleted {slug}.")

    def create(self, slug: str, options: dict[str, Any]) -> None:
        seed, path = options["seed"], options["protocol"]
        if seed is not None and not 0 <= seed < 2**31:
            raise Refused(f"A seed is a whole number from 0 to {2**31 - 1}.")
        plan_seed = options["plan_seed"]
        # A short one could be guessed, and the key worked out from it.
        if plan_seed is not None and not re.fullmatch(r"[0-9a-f]{32}", plan_seed):
            raise Refused(
                "A plan seed is 32 characters from 0-9 and a-f. Copy it from the last appendix "
                "of the unblinded report, or leave it out."
            )
        if len(options["title"]) > 200:
            raise Refused("A title has up to 200 characters.")
        protocol = read_protocol(path.read_bytes()) if path else load_preset(options["preset"])
        study = create_study(slug, options["title"], protocol, None)
        study.seed = study.seed if seed is None else seed
        study.plan_seed = plan_seed or study.plan_seed
        study.save(update_fields=["seed", "plan_seed"])
        self.stdout.write(f"Created {slug} as a draft.")

    def launch(self, slug: str, check_only: bool) -> None:
        study = self.study(slug)
        actions.check_launch(study)
        for check in checklist(study):
            if check.state == "warning":
                self.note(check.text)
        plan = preview(study)
        for gap in plan["gaps"]:
            cases = ", ".join(gap["cases"] + ["…"] * bool(gap["more_cases"]))
            about = "; ".join(filter(None, (gap["topic"], cases)))
            self.note(f"Short of raters: {gap['responses']:,} ({about}). {gap['reason']}")
        if not check_only:
            actions.launch(study, COMMAND_LINE)
        self.stdout.write(
            f"{'Ready to launch' if check_only else 'Launched'} {slug}. "
            f"Responses: {plan['responses']:,}. Raters: {len(plan['raters']):,}. "
            f"Assignments: {plan['ratings']:,}."
        )

    def close(self, slug: str, check_only: bool) -> None:
        study = self.study(slug)
        actions.check_close(study)
        for line in what_is_open(study):
            self.note(line)
        if not check_only:
            actions.close(study, COMMAND_LINE)
        self.stdout.write(f"{'Ready to close' if check_only else 'Closed'} {slug}.")
