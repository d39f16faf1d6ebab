"""The decision on one resource. Pure: no Pulumi, no network, no clock."""
