from django.db import models


def where_set(field: str, name: str) -> models.Index:
    """For a foreign key that is nearly always null, in place of its own index.

    Asked for the rows without one, SQLite would take that index to be narrow, and read them all.
    """
    return models.Index(fields=[field], condition=models.Q((f"{field}__isnull", False)), name=name)
