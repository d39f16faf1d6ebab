"""A gRPC server between the engine and the real pulumi-gcp plugin, which guards a whole stack."""
