"""Bases that give the components their types. The content is in the generated `signatures.pyi`."""


class ComputeInstanceSignature:
    pass


class DataprocClusterSignature:
    pass


class GkeClusterSignature:
    pass


class GkeNodePoolSignature:
    pass
