"""One running study with a person in every role, and things planted that must stay hidden."""

from types import SimpleNamespace

import pytest
from django.test import Client

from clineval.accounts.sessions import LINKS
from ratings.models import Assignment, Review
from studies.actions import freeze
from studies.models import Member
from tests.support.factories import best_answers, make_member, make_study, make_user

SYSTEMS = ["Zebrafinch-9", "Quokkamed-4"]
CASE_AUTHOR = "Planted Author Wombat"
WITHHELD = "Planted withheld impression"
COMMENT = "Planted comment of another rater"


def client_for(who, *, by_link=None):
    """Signed in as a user, or as a member: by their rating link unless they are staff."""
    client = Client()
    if isinstance(who, Member):
        if by_link or (by_link is None and "coordinator" not in who.roles):
            session = client.session
            session[LINKS] = {who.study.slug: who.link_token}
            session.save()
            return client
        who = who.user
    if who:
        client.force_login(who)
    return client


def _finish(assignment, comments):
    answers = best_answers(assignment.member.study.protocol)
    return assignment.ratings.create(answers=answers, comments=comments, protocol_number=1)


def make_cast(protocol="point-of-care", finish=_finish):
    study = make_study(protocol, slug="cast", cases=3, systems=SYSTEMS)
    study.cases.update(author=CASE_AUTHOR, withheld={"impression": WITHHELD})
    doctor = {"profession": "physician", "specialties": ["Cardiology"]}
    cast = SimpleNamespace(
        study=study,
        visitor=None,
        site_admin=make_user(is_site_admin=True),
        stranger=make_study(slug="other").admin,
        admin=study.admin,
        coordinator=make_member(study, "coordinator"),
        rater=make_member(study, "rater", **doctor),
        other_rater=make_member(study, "rater", **doctor),
        panel=make_member(study, "panel"),
        # Opens their copyable link, which must not give what their password would.
        admin_by_link=make_member(study, "admin", "rater", **doctor),
    )
    freeze(study, study.admin)
    for position, response in enumerate(study.responses.order_by("-pk")):
        _review(cast, response, position)
        cast.rating = finish(cast.finished, {"helpfulness": COMMENT})
    return cast


def _review(cast, response, position):
    """The other rater has finished it; the rater has it waiting."""
    cast.response, cast.case = response, response.case
    cast.review = Review.objects.create(
        study=cast.study, case=response.case, response=response, needed=2
    )
    place = {"review": cast.review, "position": position}
    cast.assignment = Assignment.objects.create(member=cast.rater, slot=1, **place)
    cast.finished = Assignment.objects.create(
        member=cast.other_rater, slot=2, state="done", **place
    )


@pytest.fixture
def cast(db):
    return make_cast()
