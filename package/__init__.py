"""Pulumi components for Google Cloud that replace nothing without approval."""
