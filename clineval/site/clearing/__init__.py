"""Reviewing likely identifiers. It is here because model calls and kept results quote cases."""
