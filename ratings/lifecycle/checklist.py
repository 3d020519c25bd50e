"""What a study needs before launch, and where each thing is fixed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Any, Literal

from django.db.models import Exists, OuterRef

from clineval.accounts import mail
from clineval.base.address import is_this_computer_only
from generation.models import Judge, Run
from generation.runs.actions import open_run
from ratings.assigning.gaps import sum_up
from ratings.assigning.handout import next_seed, unopened
from ratings.assigning.items import items_by_id
from ratings.assigning.planner.plan import make_plan
from ratings.assigning.planner.routing import item_id
from ratings.assigning.roster import Roster, with_loads
from ratings.assigning.sampling import left_to_judges
from ratings.lifecycle.coverage import shortfalls
from ratings.models import Review
from ratings.onboarding.training import items_of, unfit_items
from studies.models import Member, Response, Study
from studies.protocol.judging import FEWEST_SAMPLED
from studies.words import counted, listed


@dataclass(frozen=True)
class Check:
    state: Literal["ready", "warning", "missing"]
    text: str
    page: str  # The name of the route at which it is fixed.

    @property
    def page_name(self) -> str:
        return self.page.replace("-", " ").capitalize()


def checklist(study: Study) -> list[Check]:
    raters = list(study.members.raters())
    checks = [
        *_material(study),
        *_methods(study),
        *_team(study, raters),
        *_protocol(study),
        *(Check("warning", text, page) for text, page in shortfalls(study)),
        *_sample(study),
        *_reach(),
    ]
    return sorted(checks, key=lambda check: ("missing", "warning", "ready").index(check.state))


def blockers(study: Study) -> list[Check]:
    return [check for check in checklist(study) if check.state == "missing"]


def preview(study: Study) -> dict[str, Any]:
    """The plan that launching now would write: each rater's share, and what is left over."""
    roster = Roster(study)
    opened = starmap(item_id, Review.objects.of(study).values_list("response", "versus"))
    new = unopened(study, study.responses.ratable(), but=left_to_judges(study))
    items = items_by_id(roster, [*opened, *new])
    plan = make_plan(roster.rules, with_loads(roster.raters), items, next_seed(study))
    shares = Counter({pk: sum(map(len, runs)) for pk, runs in plan.lists.items()})
    minutes = study.protocol.design.minutes_per_rating
    return {
        "responses": sum(not item.is_pair for item in items),
        "pairs": sum(item.is_pair for item in items),
        "ratings": shares.total(),
        "short": len(plan.gaps),
        "gaps": sum_up(roster.rules, items, plan.gaps),
        "raters": [
            {
                "name": str(member),
                "ratings": shares[member.pk],
                "hours": shares[member.pk] * minutes / 60,
            }
            for member in study.members.raters().order_by("pk")
        ],
    }


def _names(members: list[Member]) -> str:
    return listed(map(str, members), 6)


def _material(study: Study) -> Iterator[Check]:
    cases, responses = study.cases.usable().count(), study.responses.ratable().count()
    if held := study.cases.held().count():
        text = f"{counted(held, 'case')} may hold identifiers, and will wait until reviewed."
        yield Check("warning", text, "identifiers")
    if not cases:
        yield Check("missing", "There are no cases to rate. Import some.", "import")
        return
    if not responses:
        text = "There are no responses to rate. Import or generate some."
        yield Check("missing", text, "responses")
        return
    yield Check(
        "ready", f"{counted(responses, 'response')} to {counted(cases, 'case')}.", "responses"
    )
    unanswered = study.responses.filter(case__in=study.cases.usable(), excluded_reason="")
    others = set(Response.Outcome) - {Response.Outcome.ANSWERED}  # Named, for the index.
    if lost := unanswered.filter(outcome__in=others).count():
        text = (
            f"{counted(lost, 'response')} failed, stopped short or gave no answer, and will not "
            "be rated. The report counts them for each system."
        )
        yield Check("warning", text, "systems")
    if open_run(study, Run.Kind.ANSWERS):
        text = "Responses are still being generated. Wait, or a case's may be given out apart."
        yield Check("warning", text, "systems")
    answered = Response.objects.filter(case=OuterRef("pk"))
    if bare := study.cases.usable().filter(~Exists(answered)).count():
        text = f"{counted(bare, 'case')} without a response yet. Those that arrive are given out."
        yield Check("warning", text, "responses")


def _sample(study: Study) -> Iterator[Check]:
    if not (unsampled := len(left_to_judges(study))):
        return
    sampled = study.cases.usable().count() - unsampled
    text = f"Clinicians rate a random {counted(sampled, 'case')}, and not the other {unsampled:,}."
    if sampled < FEWEST_SAMPLED:
        text += f" A judge's scores are combined only with {FEWEST_SAMPLED} or more."
    yield Check("ready" if sampled >= FEWEST_SAMPLED else "warning", text, "design")
    judges, named = Judge.objects.filter(study=study), study.protocol.judging.assisting_judge
    if not (judges.filter(name__iexact=named) if named else judges).exists():
        called = f" called “{named}”" * bool(named)
        yield Check("warning", f"There is no judge{called} yet to score the rest.", "judges")


def _methods(study: Study) -> Iterator[Check]:
    protocol, cases = study.protocol, study.cases.usable()
    if protocol.checklist and (bare := cases.filter(criteria="").count()):
        text = f"No checklist yet for {counted(bare, 'case')}, whose responses wait for one."
        yield Check("missing" if bare == cases.count() else "warning", text, "cases")
    if protocol.preferences or protocol.design.guess_share:
        alone = study.responses.ratable().values("system").distinct().count() == 1
        if alone and protocol.preferences:
            text = "A pair needs responses from two systems, and only one has any."
            yield Check("warning" if protocol.rates_singly else "missing", text, "responses")
        elif alone:
            yield Check("warning", "With one system, raters have no source to guess.", "design")


def _team(study: Study, raters: list[Member]) -> Iterator[Check]:
    protocol, design = study.protocol, study.protocol.design
    if not raters:
        yield Check("missing", "There are no raters. Add some to the team.", "team")
        return
    if len(raters) < (needed := design.raters_per_response or 1):
        text = f"Each response needs {needed} raters, and the team has {len(raters)}."
        yield Check("warning", text, "team")
    elif protocol.adjudication.rule == "two_then_third" and len(raters) < 3:
        yield Check("warning", "With 2 raters, nobody is left to give a third rating.", "team")
    else:
        yield Check("ready", f"{counted(len(raters), 'rater')}.", "team")
    if idle := [rater for rater in raters if not protocol.dimensions_for(rater.group, pair=None)]:
        text = f"The rubric has no question for the group of {_names(idle)}. Set their group."
        yield Check("missing", text, "team")
    elif design.rater_groups and (loose := [rater for rater in raters if not rater.group]):
        yield Check("warning", f"No group is set for {_names(loose)}.", "team")
    if knowing := [rater for rater in raters if rater.holds_key]:
        text = (
            f"{_names(knowing)} can tell which system wrote a response, and will also rate. They "
            "confirm this before they start, and the report says how many ratings it concerns."
        )
        yield Check("warning", text, "team")
    if (
        protocol.adjudication.harm_panel
        and not study.members.active().filter(is_panel=True).exists()
    ):
        yield Check("warning", "The harm panel has no members yet.", "team")


def _protocol(study: Study) -> Iterator[Check]:
    protocol = study.protocol
    yield Check("ready", f"A rubric of {counted(len(protocol.dimensions), 'dimension')}.", "rubric")
    if (
        not protocol.analysis.primary_outcome
        and len(protocol.outcomes) + len(protocol.preferences) > 1
    ):
        yield Check("warning", "No primary outcome is named.", "analysis-plan")
    practice = [item for item in items_of(study) if not item.is_example]
    if unfit := len(unfit_items(study)):
        text = f"The rubric has changed under {counted(unfit, 'training item')}. Score them again."
        yield Check("missing", text, "training")
    elif practice:
        yield Check("ready", f"{counted(len(practice), 'training item')}.", "training")
    elif protocol.onboarding.pass_mark:
        text = "There is a pass mark but no training set, so raters will start untested."
        yield Check("warning", text, "training")


def _reach() -> Iterator[Check]:
    if is_this_computer_only():
        text = "Raters' links work only on this computer. To reach others, use “serve --share”."
        yield Check("warning", text, "team")
    if not mail.is_set_up():
        text = "No mail server is set up, so you send raters their links and reminders yourself."
        yield Check("warning", text, "team")
