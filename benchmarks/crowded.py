"""Top-down methods against `svm`, as the number of children under one parent grows."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from side_by_side import Table, at_defaults, race

MOST_TIMES_SVM = 5
OTHER_CLASSES, OTHER_PARENTS = 200, 10


def write_corpus(folder: Path, children: int) -> None:
    """A text has three of its class's five words, and seven of everyone's."""
    rng, classes = np.random.default_rng(0), children + OTHER_CLASSES
    own = rng.integers(0, 2 * classes, (classes, 5))
    for split, each in (("train", 3), ("test", 1)):
        lines = ["text,path"]
        for node in np.tile(np.arange(classes), each):
            words = [f"w{word}" for word in rng.permutation(own[node])[:3]]
            words += [f"c{word}" for word in rng.zipf(1.3, 7) % 20_000]
            parent = "crowded" if node < children else f"p{node % OTHER_PARENTS}"
            lines.append(f"{' '.join(words)},{parent} > n{node}")
        (folder / f"{split}.csv").write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--children", nargs="+", type=int, default=[5_000, 50_000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    table = Table("Children", "Method", "Accuracy", "Seconds", "Times `svm`'s")
    for children in options.children:
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(Path(folder), children)
            results = race(at_defaults("svm", "hsvm", "lcpn"), folder, options.rounds)
        for method, result in results.items():
            ratio = result.seconds / results["svm"].seconds
            figures = f"{result.accuracy:.3f}", f"{result.seconds:.2f}", f"{ratio:.1f}x"
            table.add(f"{children:,}", f"`{method}`", *figures, met=ratio <= MOST_TIMES_SVM)
    table.exit()


if __name__ == "__main__":
    main()
