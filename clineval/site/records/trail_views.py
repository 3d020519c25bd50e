"""The audit trail's page: a study's for its admins, and the site's for site admins."""

import json
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from clineval.base.pages import number
from clineval.site.records import trail
from studies.access import requires, requires_account
from studies.key import sees_key
from studies.models import Member, Study

PAGE = 50
_DAY = forms.DateInput({"type": "date"})


class TrailFilter(forms.Form):
    who = forms.ChoiceField(required=False)
    action = forms.ChoiceField(label="What", required=False)
    since = forms.DateField(label="From (UTC)", required=False, widget=_DAY)
    until = forms.DateField(label="To (UTC)", required=False, widget=_DAY)

    def __init__(self, study: Study | None, query: QueryDict) -> None:
        super().__init__(query)
        self.study = study
        groups = [(name, label) for name, (label, _) in trail.GROUPS.items()] if study else []
        actions = [(action, _in_words(action)) for action in trail.actions_in(study)]
        self.fields["action"].choices = [("", "Everything"), *groups, *actions]  # type: ignore[attr-defined]
        if study is None:
            self.fields["who"] = forms.CharField(label="Account’s address", required=False)
            return
        team = study.members.order_by("code").values_list("code", "name")
        people = [(code, f"{code}, {name}" if name else code) for code, name in team]
        agents = [(agent, f"The {agent}") for agent in trail.AGENTS]
        self.fields["who"].choices = [("", "Anyone"), *people, *agents]  # type: ignore[attr-defined]

    def search(self) -> trail.Search:
        asked = self.cleaned_data
        last = asked["until"] and min(asked["until"], date.max - timedelta(1)) + timedelta(1)
        days = [
            datetime.combine(day, time.min, UTC) if day else None for day in (asked["since"], last)
        ]
        return trail.Search(self.study, asked["who"], asked["action"], *days)


def _in_words(action: str) -> str:
    return action.replace(".", " ").replace("_", " ").capitalize()


@requires("admin")
def study_trail(request: HttpRequest, viewer: Member) -> HttpResponse:
    return _page(request, viewer.study, in_full=sees_key(viewer.study, viewer))


@requires_account("is_site_admin")
def site_trail(request: HttpRequest) -> HttpResponse:
    return _page(request, None, in_full=True)


def _page(request: HttpRequest, study: Study | None, *, in_full: bool) -> HttpResponse:
    filters, after_id = TrailFilter(study, request.GET), number(request.GET, "after")
    events = filters.search().events(PAGE + 1, after_id) if filters.is_valid() else []
    codes = trail.codes_in(study)
    rows: list[dict[str, Any]] = [
        trail.described(event, codes, in_full=in_full)
        | {"what": _in_words(event.action), "name": event.member.name if event.member else ""}
        for event in events[:PAGE]
    ]
    context = {
        "layout": "staff.html" if study else "base.html",
        "filters": filters,
        "rows": [row | {"facts": _facts(row["detail"])} for row in rows],
        "older": rows[-1]["id"] if len(events) > PAGE else None,
        "in_full": in_full,
    }
    return render(request, "records/trail.html", context)


def _facts(detail: dict[str, Any]) -> str:
    def shown(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, list):
            return ", ".join(map(shown, value))
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)

    given = {name: value for name, value in detail.items() if value not in (None, "", [], {})}
    return "; ".join(f"{name.replace('_', ' ')}: {shown(value)}" for name, value in given.items())
