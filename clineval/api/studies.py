"""A study, its protocol and team, and its way from draft to closed."""

from datetime import datetime
from typing import Any, Literal

from ninja import Query, Status
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from clineval.api.base import STUDY, Caller, operation
from clineval.api.shapes import Batch, Input, Line, Page, Paging, fields_of
from ratings.lifecycle import actions as lifecycle
from ratings.lifecycle.checklist import checklist
from ratings.progress.snapshots import is_large
from studies import actions, key
from studies.errors import Refused
from studies.models import Member, Study
from studies.presets import PRESETS, load_preset
from studies.protocol import Protocol, parse_protocol
from studies.protocol.files import read_protocol
from studies.team import actions as team


class NewStudy(Input):
    """Give one of `preset`, `protocol` and `protocol_yaml`."""

    slug: str = Field(pattern=r"^[-a-zA-Z0-9_]+$", max_length=actions.MAX_SLUG)
    title: Line = ""
    preset: Literal[*PRESETS] | None = None  # type: ignore[valid-type]
    protocol: dict[str, Any] | None = None
    protocol_yaml: str | None = None

    def chosen_protocol(self) -> Protocol:
        match self.preset, self.protocol, self.protocol_yaml:
            case str(preset), None, None:
                return load_preset(preset)
            case None, dict(document), None:
                return parse_protocol(document)
            case None, None, str(source):
                return read_protocol(source)
        raise Refused("Give one, and only one, of preset, protocol and protocol_yaml.")


class StudyShown(BaseModel):
    slug: str
    title: str
    state: Literal[*Study.State.values]  # type: ignore[valid-type]
    protocol_hash: str
    protocol_number: int = Field(description="The version in force; 0 in a draft.")
    created_at: datetime
    launched_at: datetime | None
    closed_at: datetime | None
    unblinded_at: datetime | None


class Check(BaseModel):
    state: Literal["ready", "warning", "missing"]
    text: str


class Profile(Input):
    name: Line = ""
    email: Line = ""
    group: Line = ""
    profession: Line = ""
    specialties: list[Line] = Field([], max_length=50)
    generalist_for: list[Literal["adult", "child"]] = Field([], max_length=2)
    years: int | None = None
    cap: int | None = Field(None, description="The most ratings that they are asked for.")


class NewMember(Profile):
    # Not staff: a token that leaks must not be able to give anyone a lasting way in.
    roles: list[Literal["rater", "panel"]] = ["rater"]


class NewMembers(Input):
    members: Batch[NewMember]
    invite: bool = Field(False, description="Mail each their link, if the site has mail.")


class MemberShown(Profile):
    email: str = ""
    name: str = ""
    code: str = Field(description="What data files and reports call them.")
    roles: list[str]
    removed_at: datetime | None


class MembersAdded(BaseModel):
    new: int
    updated: int
    codes: list[str] = Field(description="One for each person sent, in the same order.")


def _shown(study: Study) -> dict[str, Any]:
    return fields_of(StudyShown, study)


@operation("GET", "/studies", "read", Page[StudyShown])
def list_studies(caller: Caller, paging: Query[Paging]) -> Any:
    """List the studies that you coordinate"""
    staff = caller.memberships().staff()
    return paging.of(Study.objects.filter(pk__in=staff.values("study")).defer("document"), _shown)


@operation("POST", "/studies", "write", {201: StudyShown})
def create_study(caller: Caller, body: NewStudy) -> Any:
    """Create a draft

    You become its admin, and hold its key.
    """
    if caller.token.study_id:
        raise HttpError(403, "This token is for one study only.")
    if not caller.token.user.may_create_studies:
        raise HttpError(403, "Your account may not create studies. A site admin can allow it.")
    study = actions.create_study(body.slug, body.title, body.chosen_protocol(), caller.token.user)
    return Status(201, _shown(study))


@operation("GET", STUDY, "read", StudyShown)
def get_study(caller: Caller) -> Any:
    """Read a study's state"""
    return _shown(caller.study)


@operation("GET", f"{STUDY}/protocol", "read", dict[str, Any])
def get_protocol(caller: Caller) -> Any:
    """Read the protocol in force"""
    return caller.study.protocol.document()


@operation("GET", f"{STUDY}/members", "read", Page[MemberShown])
def list_members(caller: Caller, paging: Query[Paging]) -> Any:
    """List the team"""

    def shown(member: Member) -> dict[str, Any]:
        return fields_of(MemberShown, member, roles=member.role_names)

    return paging.of(caller.study.members.select_related("user"), shown)


@operation("POST", f"{STUDY}/members", "write", MembersAdded)
def add_members(caller: Caller, body: NewMembers) -> Any:
    """Add raters and panel members

    Someone already on the team gains the roles and details given.
    """
    people = [
        team.Person(**member.model_dump(), place=f"members[{index}]")
        for index, member in enumerate(body.members)
    ]
    added = team.add_members(caller.study, caller.member, people, body.invite)
    return {"new": added.new, "updated": added.updated, "codes": [m.code for m in added.members]}


@operation("GET", f"{STUDY}/launch", "read", list[Check])
def check_launch(caller: Caller) -> Any:
    """Read the launch checklist"""
    return [fields_of(Check, check) for check in checklist(caller.study)]


@operation("POST", f"{STUDY}/launch", "write", StudyShown)
def launch(caller: Caller) -> Any:
    """Freeze the protocol and give out the responses"""
    lifecycle.launch(caller.study, caller.member, wait=not is_large(caller.study))
    return _shown(caller.study)


@operation("POST", f"{STUDY}/close", "write", StudyShown)
def close(caller: Caller) -> Any:
    """End rating, for good"""
    lifecycle.close(caller.study, caller.member, wait=not is_large(caller.study))
    return _shown(caller.study)


@operation("POST", f"{STUDY}/unblind", "key", StudyShown, role="admin")
def unblind(caller: Caller) -> Any:
    """Show the study's staff the systems' names, for good"""
    key.unblind(caller.study, caller.member)
    return _shown(caller.study)
