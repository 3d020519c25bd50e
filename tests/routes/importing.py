from ratings.importing import uploads
from tests.support.routes import ADMIN, STAFF, Route


def admins_upload(cast):
    """An upload is its uploader's alone."""
    return {"pk": uploads.start(cast.admin, "cases.csv", b"case,text\n1,Why?", {"kind": ""}).pk}


ROUTES = {
    "import": Route(STAFF),
    "import-preview": Route(ADMIN, admins_upload),
    "import-discard": Route(ADMIN, admins_upload, "post"),
}
