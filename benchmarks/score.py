"""How many of the cases are planned rightly, beside plain pulumi-gcp: `python -m benchmarks.score`."""

from __future__ import annotations

import tempfile

from sandbox.harness import Sandbox
from tests.cases.corpus import score


def main() -> None:
    for label, plain in (("plain pulumi-gcp", True), ("pulumi-gcp-steady", False)):
        with tempfile.TemporaryDirectory(prefix="bench-") as directory, Sandbox(directory, warm=True) as box:
            right = score(box, plain)
        print(f"{label}: {sum(right.values())} of {len(right)} cases planned rightly", flush=True)


if __name__ == "__main__":
    main()
