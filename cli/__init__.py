"""The `pulumi-steady` command. It imports neither Pulumi nor a Google client."""
