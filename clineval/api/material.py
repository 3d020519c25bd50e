"""Cases and responses, as JSON."""

from dataclasses import asdict
from typing import Any, Literal

from ninja import Query
from pydantic import BaseModel, Field

from clineval.api.base import STUDY, Caller, operation
from clineval.api.shapes import Batch, Input, Line, Name, Page, Paging, Text, fields_of
from generation.masks.actions import model_names, names_to_mask
from generation.masks.mentions import masker
from studies import key
from studies.cases import adding
from studies.cases.showing import hides_private
from studies.errors import Refused
from studies.models import Case, Response
from studies.responses import actions as responses
from studies.tables.rows import ANSWERED, NO_ANSWER, CaseRow, Place, ResponseRow


class NewCase(Input):
    case: Name = Field(description="Its id, unique in the study.")
    text: Text = ""
    sections: dict[Name, Text] = Field({}, description="Under the protocol's section keys.")
    reference: Text = ""
    criteria: Text = Field("", description="Its checklist, one to a line: [+5] Names the drug")
    specialties: list[Name] = Field([], max_length=50)
    author: Line = ""
    metadata: dict[Name, Text | bool | int | float | None] = Field({}, max_length=200)

    def row(self, place: Place) -> CaseRow:
        sections = {name: text for name, text in self.sections.items() if text}
        if not (self.text or sections):
            raise Refused(str(place.problem("The case has no text.")))
        metadata = {name: str(v) for name, v in self.metadata.items() if v not in (None, "")}
        rest = self.model_dump(exclude={"case", "sections", "metadata"})
        return CaseRow(self.case, sections=sections, metadata=metadata, place=place, **rest)


class NewCases(Input):
    cases: Batch[NewCase]


class CasesAdded(BaseModel):
    new: int
    known: int
    completed: int = Field(description="Known cases that gained details which they lacked.")
    differing: int = Field(description="Known cases whose details differ. The study's stand.")
    flagged: int = Field(description="Held back until their likely identifiers are reviewed.")
    repeats: int = Field(description="New cases that are worded exactly as another.")


class CaseShown(BaseModel):
    case: str
    text: str
    sections: dict[str, str]
    reference: str
    criteria: str
    specialties: list[str]
    author: str
    metadata: dict[str, Any]
    excluded_reason: str
    needs_review: bool


class Citation(Input):
    title: Text = ""
    text: Text = ""
    url: Text = ""


class NewResponse(Input):
    case: Name
    system: Name = Field(description="Added to the study if it is new.")
    response: Text = ""
    outcome: Literal[*Response.Outcome.values] | None = Field(  # type: ignore[valid-type]
        None, description="By default answered, or empty if there is no text."
    )
    repeat: int = Field(1, ge=1, le=1000)
    citations: list[Citation] = Field([], max_length=200, description="[1] is the first.")
    author: Line = ""

    def row(self, place: Place) -> ResponseRow:
        if self.outcome == ANSWERED and not self.response:
            raise Refused(str(place.problem("The outcome is “answered”, but there is no text.")))
        outcome = self.outcome or (ANSWERED if self.response else NO_ANSWER)
        rest = self.model_dump(exclude={"response", "outcome"})
        return ResponseRow(text=self.response, outcome=outcome, place=place, **rest)


class NewResponses(Input):
    responses: Batch[NewResponse]


class ResponsesAdded(BaseModel):
    new: int
    known: int
    completed: int = Field(description="Recorded without text before, and now with it.")
    masked: int = Field(description="New responses in which a model's name is hidden from raters.")


class ResponseShown(BaseModel):
    case: str
    system: str
    repeat: int
    outcome: Response.Outcome
    response: str = Field(description="As the system wrote it.")
    shown: str = Field(description="After masking and reformatting.")
    citations: list[dict[str, str]]
    excluded_reason: str


@operation("GET", f"{STUDY}/cases", "read", Page[CaseShown])
def list_cases(caller: Caller, paging: Query[Paging]) -> Any:
    """List the cases

    Staff who also rate get no author or withheld section while rating goes on.
    """
    private = not hides_private(caller.member)
    mask = str if caller.sees_key else masker(names_to_mask(caller.study))

    def shown(case: Case) -> dict[str, Any]:
        sections = case.sections | (case.withheld if private else {})
        author = case.author if private else ""
        own = {
            "sections": sections,
            "author": author,
            "excluded_reason": mask(case.excluded_reason),
        }
        return fields_of(CaseShown, case, case=case.code, **own)

    return paging.of(caller.study.cases.all(), shown)


@operation("POST", f"{STUDY}/cases", "write", CasesAdded)
def add_cases(caller: Caller, body: NewCases) -> Any:
    """Add cases

    All are saved or none. Those that the study has are passed over, so a repeat is harmless.
    """
    rows = [case.row(Place(item=f"cases[{index}]")) for index, case in enumerate(body.cases)]
    added = adding.add_cases(caller.study, caller.member, rows)
    return fields_of(CasesAdded, added, known=len(rows) - added.new)


@operation("GET", f"{STUDY}/responses", "key", Page[ResponseShown])
def list_responses(caller: Caller, paging: Query[Paging]) -> Any:
    """List the responses beside their systems

    For those who hold the key.
    """
    caller.require_key("Reading responses beside their systems")
    key.give_key(caller.member, "browsed responses")
    names = key.system_labels(caller.study, named=True)

    def shown(response: Response) -> dict[str, Any]:
        whose = {"case": response.case.code, "system": names[response.system_id]}
        texts = {"response": response.original, "shown": response.text}
        return fields_of(ResponseShown, response, **whose, **texts)

    return paging.of(caller.study.responses.select_related("case"), shown)


@operation("POST", f"{STUDY}/responses", "write", ResponsesAdded)
def add_responses(caller: Caller, body: NewResponses) -> Any:
    """Add responses to cases that the study has

    All are saved or none, and a repeat is harmless. You are recorded as holding the key.
    """
    rows = [each.row(Place(item=f"responses[{n}]")) for n, each in enumerate(body.responses)]
    models = model_names(caller.study)
    return asdict(responses.add_responses(caller.study, caller.member, rows, models=models))
