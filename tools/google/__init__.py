"""Proves the routes on a real Google Cloud project: `make test-google`."""
