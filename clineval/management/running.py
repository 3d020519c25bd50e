"""What the commands that start and steer a run share."""

from argparse import ArgumentParser
from typing import Any

from clineval.management.base import ClinEvalCommand
from generation.models import Run
from generation.runs import actions
from generation.runs.planning import Plan
from generation.runs.progress import progress_of, wait_for
from studies.audit import COMMAND_LINE
from studies.errors import Refused
from studies.models import Study


class RunCommand(ClinEvalCommand):
    kind: Run.Kind
    nothing_left: str

    def plan(self, study: Study, options: dict[str, Any]) -> Plan:
        raise NotImplementedError

    def start(self, study: Study, plan: Plan, budget: int | None) -> Run:
        raise NotImplementedError

    def add_run_options(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--wait", action="store_true", help="work until it is done; needs no running server")
        add("--budget", type=int, metavar="TOKENS", help="stop before the run uses more")
        instead = parser.add_mutually_exclusive_group().add_argument
        instead("--retry-failures", action="store_true", help="only the calls that failed")
        instead("--dry-run", action="store_true", help="say what would be sent, and send nothing")
        for verb in ("status", "pause", "resume", "cancel"):
            instead(f"--{verb}", dest="verb", action="store_const", const=verb)

    def run(self, study: Study, options: dict[str, Any]) -> None:
        verb = options["verb"]
        run = self._steer(study, verb, options["budget"]) if verb else self._begin(study, options)
        if run is None:
            return
        if options["wait"] and verb in (None, "resume"):
            self.stdout.write(f"{wait_for(run, self.stderr._out).summary()}.")
        elif verb:
            words = f"The run is {run.state}, with {progress_of(run).summary()}. {run.reason}"
            self.stdout.write(words.strip())
        else:
            self.stdout.write("Queued for the server. With none running, add --wait.")

    def _begin(self, study: Study, options: dict[str, Any]) -> Run | None:
        plan = self.plan(study, options)
        for sentence in plan.sentences():
            (self.stdout if options["dry_run"] else self.stderr).write(sentence, style_func=str)
        if not plan.calls:
            self.stdout.write(self.nothing_left)
        if not plan.calls or options["dry_run"]:
            return None
        return self.start(study, plan, options["budget"])

    def _steer(self, study: Study, verb: str, budget: int | None) -> Run:
        run = actions.latest_run(study, self.kind)
        if run is None:
            raise Refused("This study has had no run yet.")
        actions.steer_run(run, COMMAND_LINE, verb, budget)
        return run
