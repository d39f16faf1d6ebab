from __future__ import annotations

import argparse
import sys
import tempfile
from collections import Counter

from benchmarks import soak
from benchmarks.soak.walk import Broken, Walk
from sandbox.harness import Sandbox


def main() -> int:
    parser = argparse.ArgumentParser(description=soak.__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=range(1, 11), help="one walk for each")
    parser.add_argument("--steps", type=int, default=30, help="steps in each walk")
    parser.add_argument("--plugin", action="store_true", help="a plain program under the plugin")
    options = parser.parse_args()
    taken, broken = Counter[str](), 0
    for seed in options.seeds:
        history: list[str] = []
        with tempfile.TemporaryDirectory(prefix="soak-") as directory, Sandbox(directory, warm=True) as box:
            try:
                walk = Walk(box, seed, history.append, options.plugin)
                taken.update(walk.step() for _ in range(options.steps))
            except Broken as failure:
                broken += 1
                print(*history, failure, f"Seed {seed} broke a promise.", sep="\n", flush=True)
            else:
                print(f"Seed {seed} held for {options.steps} steps.", flush=True)
    kinds = ", ".join(f"{count} {kind}" for kind, count in taken.most_common())
    print(f"{taken.total()} steps held ({kinds}); {broken} walks broke.")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
