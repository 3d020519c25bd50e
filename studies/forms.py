"""Showing an action's refusal on the form that asked for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm

from studies.errors import Refused


@contextmanager
def refusal_on(form: BaseForm) -> Iterator[None]:
    """A refusal ends the block, and the view goes on to show the form with what was typed."""
    try:
        yield
    except Refused as refusal:
        form.add_error(None, str(refusal))
