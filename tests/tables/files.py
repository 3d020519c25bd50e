"""Makes files as people do, and reads them as the importer does."""

import io

import xlsxwriter

from studies.presets import load_preset
from studies.tables.contents import read_contents
from studies.tables.guess import guess_mapping
from studies.tables.mapping import Choices
from studies.tables.reader import read_tables
from studies.tables.scale import Rubric

EDUCATION = load_preset("patient-education")


def workbook(sheets, edit=None):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if edit:
            edit(book)
    return out.getvalue()


def read(kind, data, name="file.csv", protocol=EDUCATION, **choices):
    data = data.encode() if isinstance(data, str) else data
    rubric, said = Rubric(protocol), Choices(**choices)
    tables = read_tables(data, name, said.header_row, said.dictionary)
    return read_contents(guess_mapping(kind, tables, rubric, said), rubric)


def scores(contents):
    return {
        (row.case, row.system, row.rater, key): value
        for row in contents.ratings
        for key, value in row.answers.items()
    }


def answers(contents):
    return {(row.case, row.system): row.text for row in contents.responses.values()}
