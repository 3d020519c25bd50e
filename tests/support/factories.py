"""Studies in a given state, written straight to the database."""

from itertools import count

from clineval.accounts.models import User
from studies.actions import create_study
from studies.models import Case, Member, Response, System
from studies.presets import load_preset
from studies.protocol import Protocol, parse_protocol

_numbers = count(1)


def make_user(**fields):
    return User.objects.create(**{"email": f"person-{next(_numbers)}@example.org", **fields})


def make_protocol(preset="patient-education", **changes):
    """A preset with parts changed: `design={"routing": "none"}` keeps the rest of the design."""
    document = load_preset(preset).document()
    for name, value in changes.items():
        document[name] = document[name] | value if isinstance(value, dict) else value
    return parse_protocol(document)


def make_study(protocol="patient-education", *, slug=None, cases=0, systems=2, raters=0, **changes):
    """A draft with its admin (`study.admin`), and a response from each system to each case."""
    if not isinstance(protocol, Protocol):
        protocol = make_protocol(protocol, **changes)
    slug = slug or f"study-{next(_numbers)}"
    study = create_study(slug, "Test study", protocol, make_user(creates_studies=True))
    study.seed, study.plan_seed = 1, "1"
    study.save()
    study.admin = study.members.get()
    if cases:
        names = [f"model-{n + 1}" for n in range(systems)] if isinstance(systems, int) else systems
        add_responses(study, cases, names)
    study.raters = [make_member(study, "rater") for _ in range(raters)]
    return study


def make_member(study, *roles, **fields):
    number = study.members.count()
    defaults = {
        "code": f"{roles[0]}-{number}" if roles[0] != "admin" else f"admin-{number + 1}",
        "name": f"Test {roles[0]} {number}",
    }
    flags = {f"is_{role}": True for role in roles}
    user = fields.pop("user") if "user" in fields else make_user()
    return Member.objects.create(study=study, user=user, **defaults | flags | fields)


def add_responses(study, cases, system_names):
    systems = [System.objects.get_or_create(study=study, name=name)[0] for name in system_names]
    first = study.cases.count() + 1
    new = Case.objects.bulk_create(
        Case(study=study, code=f"C{n:03}", text=f"Question {n}?", specialties=["Cardiology"])
        for n in range(first, first + cases)
    )
    texts = ((c, s, f"Answer {next(_numbers)} to {c.code}.") for c in new for s in systems)
    return Response.objects.bulk_create(
        Response(study=study, case=case, system=system, original=text, text=text)
        for case, system, text in texts
    )


def best_answers(protocol, group="", **changes):
    """A whole, valid set of answers: the best score on everything that applies, but for changes."""
    answers = {}
    for dimension in protocol.dimensions_for(group):
        if dimension.key in changes:
            answers[dimension.key] = changes[dimension.key]
        elif not dimension.applies(answers):
            answers[dimension.key] = "N/A"
        elif dimension.scored:
            answers[dimension.key] = dimension.values[0 if dimension.better == "lower" else -1]
        else:
            answers[dimension.key] = "Some text."
    return answers
