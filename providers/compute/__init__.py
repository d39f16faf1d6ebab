"""Compute Engine: VMs."""
