"""Judging a preview. It translates steps and notices, and leaves every rule to `providers.decision`."""
