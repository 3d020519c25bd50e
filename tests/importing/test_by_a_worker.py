"""A large file sent to the API."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ratings.importing import uploads
from studies.models import UploadContent
from tests.support.api import Program
from tests.support.factories import make_study


@pytest.mark.parametrize("too_large", ["AT_ONCE", "is_quick_to_read"])
def test_it_is_followed_to_its_end(db, monkeypatch, too_large):
    monkeypatch.setattr(uploads, too_large, 0 if too_large == "AT_ONCE" else lambda data: False)
    study = make_study()
    program = Program(study.admin)

    def outcome(text, query=""):
        file = SimpleUploadedFile("f.csv", f"case,Frage\n1,{text}".encode())
        address = f"/api/v1/studies/{study.slug}/imports/cases?map=text=Frage{query}"
        reply = program.post(address, {"file": file})
        assert reply.status_code == 202
        assert program.get(reply["Location"]).json() == {"step": uploads.WAITING}
        uploads.run_imports()
        assert not UploadContent.objects.exists()
        return program.get(reply["Location"])

    assert outcome("Why?", "&preview=true").json()["new"] == {"case": 1}
    assert not study.cases.exists()
    assert outcome("Why?").json()["new"] == {"case": 1}
    assert study.events.get(action="cases.added").agent.startswith("token ")
    refused = outcome("How?")
    assert refused.status_code == 422 and "with other text" in refused.json()["detail"]
