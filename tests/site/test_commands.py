"""What commands do with arguments that are nearly right."""

import pytest
from django.core.management import CommandError, call_command

from generation.connections.actions import save_connection
from generation.models import Connection
from studies.audit import COMMAND_LINE
from tests.support.cast import SYSTEMS


def connection_after(line):
    call_command("connection", *line.split())
    return Connection.objects.get()


def test_a_connection_keeps_no_option_of_its_former_provider(db):
    added = connection_after("add a --provider azure --url https://a.example --api-version v1")
    added.provider, added.options = "http", {}
    save_connection(added, COMMAND_LINE, None)  # As its page does.
    assert connection_after("change a --answer-path text").options == {"answer_path": "text"}
    assert connection_after("change a --provider openai --older-protocol").options == {
        "older_protocol": True
    }
    assert connection_after("change a --provider http").options == {}


def test_what_a_command_sets_on_a_connection_it_can_unset(cast):
    added = connection_after("add a --provider openai --url http://a.example:11434 --study cast")
    assert added.options["older_protocol"] and not added.for_every_study
    changed = connection_after("change a --no-older-protocol --every-study")
    assert changed.for_every_study and not changed.options["older_protocol"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "cast", "--out", "a.doc"], "No format ends in .doc"),
        (["report", "cast", "--out", "a.pdf", "--format", "docx"], "does not go in a .pdf"),
        (["analyse", "scores.csv", "--out", "a.htm"], "No format ends in .htm"),
        (["study", "create", "new", "--protocol", "a.yaml"], "Cannot use a.yaml: No such file"),
        (["system", "remove", "cast", SYSTEMS[0]], "were imported"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(
    cast, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CommandError, match=message):
        call_command(*arguments)
    assert not list(tmp_path.iterdir())
