"""Tags and filters that every template has."""

from datetime import datetime

from django import template
from django.conf import settings
from django.utils.html import format_html

from clineval.accounts import mail
from clineval.site import navigation
from generation.masks.mentions import masker_for
from studies.models import Member

register = template.Library()


@register.inclusion_tag("partials/rail.html", takes_context=True)
def rail(context: template.Context) -> dict[str, object]:
    viewer = context["viewer"]
    return {"viewer": viewer, "stages": navigation.stages(viewer, context["request"].path)}


@register.filter
def moment(when: datetime | None) -> str:
    """A date and time, which the page's script puts into the reader's time zone."""
    if when is None:
        return ""
    shown = f"{when.day} {when:%b %Y, %H:%M %Z}"
    return format_html('<time datetime="{}" data-local>{}</time>', when.isoformat(), shown)


@register.filter
def masked(text: str, viewer: Member) -> str:
    """For anything that one person types and another reads: it may name a system."""
    return text and masker_for(viewer)(text)


@register.simple_tag
def sign_in_options() -> dict[str, object]:
    return {
        "mail": mail.is_set_up(),
        "provider": settings.OIDC["settings"]["server_url"] and settings.OIDC["name"],
        "two_factor_required": settings.REQUIRE_TWO_FACTOR,
    }
