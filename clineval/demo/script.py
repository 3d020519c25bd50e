"""Reads a demo's script, and sets its study up as a coordinator would."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from django.utils import timezone

from clineval.demo import accounts
from studies.actions import create_study
from studies.cases.adding import add_cases
from studies.models import Member, Response, Study
from studies.presets import load_preset
from studies.protocol import Protocol, parse_protocol
from studies.responses.actions import add_responses
from studies.tables.rows import CaseRow, ResponseRow
from studies.team.actions import Person, add_members

SEED = 2027


@dataclass
class Demo:
    study: Study
    admin: Member
    raters: list[Member]
    # What the script says of each response (`quality`, `harm`, `concern`), by the response's id.
    notes: dict[int, dict[str, Any]]


def new_study(slug: str, title: str, protocol: Protocol) -> tuple[Study, Member]:
    """With its admin. It is marked as simulated, and comes out the same on every machine."""
    study = create_study(slug, title, protocol, accounts.account("admin"))
    study.seed, study.plan_seed, study.is_simulated = SEED, str(SEED), True
    study.save(update_fields=["seed", "plan_seed", "is_simulated"])
    return study, study.members.get()


def set_up(slug: str, preset: str, raters: list[dict[str, Any]]) -> Demo:
    script = yaml.safe_load(Path(__file__).with_name(f"{preset}.yaml").read_bytes())
    protocol = parse_protocol(script["protocol"]) if "protocol" in script else load_preset(preset)
    study, admin = new_study(slug, script["title"], protocol)
    cases = {f"Q{number:02}": case for number, case in enumerate(script["cases"], 1)}
    notes = {
        (code, system): response
        for code, case in cases.items()
        for system, response in zip(script["systems"], case["responses"], strict=True)
    }
    add_cases(study, admin, [_case_row(code, case) for code, case in cases.items()])
    add_responses(study, admin, [ResponseRow(*key, note["text"]) for key, note in notes.items()])
    stored = Response.objects.filter(study=study).values_list("pk", "case__code", "system__name")
    by_id = {pk: notes[code, system] for pk, code, system in stored}
    return Demo(study, admin, add_team(study, admin, raters), by_id)


def _case_row(code: str, case: dict[str, Any]) -> CaseRow:
    if "theme" in case:
        return CaseRow(code, case["text"], metadata={"theme": case["theme"]})
    if "criteria" in case:
        return CaseRow(code, case["text"], criteria="\n".join(case["criteria"]))
    metadata = {"medication": "yes" if case.get("medication") else "no"}
    return CaseRow(code, case["text"], specialties=[case["specialty"]], metadata=metadata)


def add_team(study: Study, admin: Member, raters: list[dict[str, Any]]) -> list[Member]:
    coordinator = accounts.account("coordinator")
    roles = ["coordinator", "panel"] if study.protocol.adjudication.harm_panel else ["coordinator"]
    add_members(study, admin, [Person(coordinator.email, coordinator.name, roles=roles)])
    first = accounts.account("rater").email
    people = [
        Person(first if n == 1 else "", f"Demo rater {n}", profession="physician", **profile)
        for n, profile in enumerate(raters, 1)
    ]
    members = add_members(study, admin, people).members
    # The others' ratings are simulated, as if they had followed their links.
    study.members.filter(is_rater=True, user=None).update(link_opened_at=timezone.now())
    return members
