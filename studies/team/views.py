from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clineval.base.address import is_this_computer_only, site_url
from clineval.base.pages import page_of
from studies import links
from studies.access import requires
from studies.errors import Refused
from studies.forms import refusal_on
from studies.models import Member, Study
from studies.tables.formulas import guarded
from studies.team import actions, invitations
from studies.team.forms import AddPeopleForm, MemberForm
from studies.team.people import read_people
from studies.words import counted


@requires("coordinator")
def team(request: HttpRequest, viewer: Member) -> HttpResponse:
    study, query = viewer.study, request.GET.get("q", "").strip()
    members = study.members.select_related("user").order_by("pk")
    found = members.filter(
        Q(name__icontains=query)
        | Q(user__email__icontains=query)
        | Q(code__icontains=query)
        | Q(group__icontains=query)
    )
    page = page_of(request, found.active(), size=100)
    copied = [(member, invitations.link_to_copy(member, viewer)) for member in page]
    context = {
        "page": page,
        "rows": [
            (m, link, link and invitations.invitation_to_write(m, link)) for m, link in copied
        ],
        "query": query,
        "removed": found.exclude(removed_at=None),
        "has_raters": members.active().filter(is_rater=True).exists(),
        "uninvited": len(_uninvited(study)),
        "all_links": "\n".join(_line(member, link) for member, link in copied if link),
    }
    return render(request, "team/team.html", context | _about_links(study))


def _line(member: Member, link: str) -> str:
    """For pasting into a spreadsheet, which would run a name such as "=A1", even in quotes."""
    return "\t".join(guarded(cell.replace('"', "")) for cell in (str(member), member.email, link))


def _about_links(study: Study) -> dict[str, object]:
    return {
        "can_mail": invitations.can_mail(study),
        "local_only": is_this_computer_only(),
        "site_url": site_url(),
    }


def _uninvited(study: Study) -> list[Member]:
    if not invitations.can_mail(study):
        return []
    waiting = study.members.filter(invited_at=None, link_opened_at=None).select_related("user")
    return [
        member
        for member in waiting
        if invitations.can_be_invited(member)
        and (invitations.has_link(member) or not (member.user and member.user.last_login))
    ]


@requires("coordinator")
def add(request: HttpRequest, viewer: Member) -> HttpResponse:
    form = AddPeopleForm(request.POST or None, viewer=viewer)
    if form.is_valid():
        try:
            people = read_people(form.cleaned_data["people"], like=form.person())
            added = actions.add_members(viewer.study, viewer, people, "invite" in request.POST)
        except Refused as refusal:
            form.add_error("people", str(refusal))
        else:
            messages.success(request, _outcome(added, mailed="invite" in request.POST))
            return redirect("team", viewer.study.slug)
    return render(request, "team/add.html", {"form": form} | _about_links(viewer.study))


def _outcome(added: actions.Added, *, mailed: bool) -> str:
    sentences = [f"Added {counted(added.new, 'person', 'people')}."]
    if known := len({member.pk for member in added.members}) - added.new:
        sentences.append(f"{counted(known, 'was', 'were')} already on the team.")
    if mailed and all(member.invited_at for member in added.members):
        return " ".join([*sentences, "Each has been sent an invitation."])
    if any(map(invitations.has_link, added.members)):
        sentences.append("Anyone not yet invited needs their own link, below.")
    if any(m.is_staff and m.user and not m.user.has_usable_password() for m in added.members):
        sentences.append("New staff need a password: open their name to see how they get one.")
    return " ".join(sentences)


@requires("coordinator")
@require_POST
def invite_all(request: HttpRequest, viewer: Member) -> HttpResponse:
    sent = invitations.invite(_uninvited(viewer.study), viewer)
    messages.success(request, f"{counted(sent, 'invitation is', 'invitations are')} on the way.")
    return redirect("team", viewer.study.slug)


@requires("coordinator")
def member(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    member = get_object_or_404(viewer.study.members, pk=pk)
    form = MemberForm(request.POST or None, viewer=viewer, member=member)
    if form.is_valid():
        with refusal_on(form):
            actions.change_member(member, viewer, form.person())
            messages.success(request, f"Saved {member}.")
            return _back_to_team(viewer)
    is_staff = "coordinator" in member.roles
    link = invitations.link_to_copy(member, viewer)
    context = {
        "form": form,
        "member": member,
        "link": link,
        "mailto": invitations.invitation_to_write(member, link) if link else "",
        "has_link": invitations.has_link(member),
        "copiers": links.copiers(member),
        "is_staff": is_staff,
        "can_invite": invitations.can_be_invited(member),
        "may_remove": "admin" in viewer.roles or not is_staff,
        "may_share_key": is_staff and "admin" in viewer.roles and viewer.holds_key,
    }
    return render(request, "team/member.html", context | _about_links(viewer.study))


@requires("coordinator")
@require_POST
def act(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    member = get_object_or_404(viewer.study.members, pk=pk)
    match request.POST.get("do"):
        case "invite":
            if not invitations.invite([member], viewer):
                raise Refused("Nothing was sent: they were mailed just now, or cannot be mailed.")
            messages.success(request, f"An invitation is on its way to {member.email}.")
        case "revoke":
            invitations.replace_link(member, viewer)
            messages.success(
                request, "The old link no longer works. A new one has taken its place."
            )
        case "key":
            actions.share_key(member, viewer)
            messages.success(request, f"{member} now holds the key.")
        case "restore":
            actions.restore_member(member, viewer)
            messages.success(request, f"{member} is back on the team, with a new link.")
        case "remove":
            actions.remove_member(member, viewer)
            messages.success(request, f"{member} is off the team. Their ratings are kept.")
            return _back_to_team(viewer)
    return redirect("member", viewer.study.slug, pk)


def _back_to_team(viewer: Member) -> HttpResponse:
    viewer.refresh_from_db(fields=["removed_at", "is_admin", "is_coordinator"])
    still_staff = "coordinator" in viewer.roles and not viewer.removed_at
    return redirect("team", viewer.study.slug) if still_staff else redirect("home")
