"""What every page uses: the form renderer, static files' addresses, paging and downloads."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.core.paginator import Page, Paginator
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict
from django.utils.http import content_disposition_header


class FormRenderer(TemplatesSetting):
    form_template_name = "partials/form.html"
    field_template_name = "partials/field.html"


class VersionedStatic(StaticFilesStorage):
    """A file's address changes with its content, so that browsers may keep it for good."""

    def url(self, name: str | None) -> str:
        return super().url(name) + _version(name)


@cache
def _version(name: str) -> str:
    found = finders.find(name) if name else None
    return f"?v={hashlib.sha256(Path(found).read_bytes()).hexdigest()[:10]}" if found else ""


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def number(data: QueryDict, name: str) -> int:
    """An id or a place from a form or an address. Anything else is 0, which names no row."""
    value = data.get(name, "")
    return int(value) if value.isascii() and value.isdecimal() and len(value) < 16 else 0


def attachment(name: str) -> dict[str, str]:
    """The headers of a file to be saved under this name."""
    return {"Content-Disposition": str(content_disposition_header(True, name))}
