"""Generators of checked-in files. Not shipped."""
