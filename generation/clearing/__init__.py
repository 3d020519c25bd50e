"""Reviewing likely identifiers. It is here because the records of model calls quote cases."""
