"""The diff, its tables, the ledger's provider and the API routes."""
