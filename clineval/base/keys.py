import base64
import os
import secrets
from pathlib import Path

from clineval.base.files import locked_file


def new_key() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(48)).decode()


def stored_key(path: Path) -> str:
    """The key in this file, which the first process to ask generates."""
    with locked_file(path) as file:
        if not (key := file.read().strip()):
            key = new_key()
            file.write(key)
            file.flush()
            os.fsync(file.fileno())
    return key
