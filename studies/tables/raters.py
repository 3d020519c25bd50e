"""Reads the person that a row holds."""

import re
from email.utils import parseaddr

from studies.tables.problems import quoted
from studies.tables.rows import RaterRow
from studies.tables.scale import number
from studies.tables.sheet import Cells, Sheet, split_list

_ADDRESS = re.compile(r"[^@\s,;]+@[^@\s,;]+\.[^@\s,;.]+")


def read_rater(sheet: Sheet, cells: Cells) -> RaterRow:
    given = sheet.get(cells, "email")
    if not given:
        raise sheet.bad("email", "The e-mail address is empty.")
    # Addresses pasted from a mail program come as "Name <address>".
    name, address = parseaddr(given[:400].removeprefix("mailto:"))
    if given.count("@") != 1 or not _ADDRESS.fullmatch(address) or address not in given:
        raise sheet.bad("email", f"{quoted(given)} is not one e-mail address.")
    return RaterRow(
        email=address,
        place=sheet.place("email"),
        name=sheet.get(cells, "name") or name,
        group=sheet.get(cells, "group"),
        profession=sheet.get(cells, "profession"),
        specialties=split_list(sheet.get(cells, "specialty")),
        generalist_for=re.findall(r"\w+", sheet.get(cells, "generalist_for").lower()),
        years=_whole(sheet, cells, "years"),
        cap=_whole(sheet, cells, "cap"),
    )


def _whole(sheet: Sheet, cells: Cells, role: str) -> int | None:
    """Of "7.5 years" the completed years count."""
    given = sheet.get(cells, role)
    value = number(re.sub(r"(?i) ?(years?|yrs?|y)$", "", given))
    if value is None and given.upper() not in ("", "NA", "N/A", "-"):
        raise sheet.bad(role, f"{quoted(given)} is not a number. Correct it, or leave it out.")
    return None if value is None else int(value)
