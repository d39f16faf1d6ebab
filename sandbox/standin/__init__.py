"""A stand-in for `pulumi-resource-gcp` that forwards to the real terraform-provider-google binary."""
