"""Time loading a graph of categories as large as that of LSHTC's Wikipedia set.

Prints a Markdown table, and exits with 1 if time or memory grows faster than the edges.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

FORMS = {"pairs": "", "code book": "parent,id,title\n"}
LOAD = """
import json, resource, sys, time
import psutil, scipy.sparse.csgraph
from hbench import Table
from hbench.data.hierarchy import read_hierarchy
before, start = psutil.Process().memory_info().rss, time.process_time()
read_hierarchy(Table(taxonomy=sys.argv[1], break_cycles=True), ())
seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([seconds, (peak * (1 if sys.platform == "darwin" else 1024) - before) / 2**20]))
"""
MOST_GROWTH = 2.0


def write_graph(file: Path, header: str, nodes: int, edges: int) -> None:
    """Each node has a parent among the earlier ones. One edge in 500 also runs the other way."""
    rng = np.random.default_rng(0)
    children = np.append(np.arange(1, nodes), rng.integers(1, nodes, edges - nodes + 1))
    pairs = np.column_stack([rng.integers(children), children])
    pairs[-(edges // 500) :] = pairs[rng.integers(edges // 2, size=edges // 500), ::-1]
    line = "{0},{1},Category {1}\n" if header else "{0} {1}\n"
    with file.open("w", encoding="utf-8") as output:
        output.write(header + ",0,Category 0\n" * bool(header))
        output.writelines(line.format(*pair) for pair in rng.permutation(pairs))


def cost(header: str, nodes: int, edges: int) -> list[float]:
    """CPU seconds and peak MB, beyond those of the imports."""
    with tempfile.TemporaryDirectory() as folder:
        write_graph(file := Path(folder, "graph.txt"), header, nodes, edges)
        return json.loads(subprocess.check_output([sys.executable, "-c", LOAD, file]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=500_000)
    parser.add_argument("--edges", type=int, default=900_000)
    options = parser.parse_args()
    print("| Form | Nodes | Edges | CPU seconds | MB |\n|---|--:|--:|--:|--:|")
    growths = []
    for form, header in FORMS.items():
        per_edge = []
        for part in (4, 1):
            nodes, edges = options.nodes // part, options.edges // part
            seconds, mb = cost(header, nodes, edges)
            per_edge.append(np.array([seconds, mb]) / edges)
            print(f"| {form} | {nodes:,} | {edges:,} | {seconds:.1f} | {mb:.0f} |")
        growths.append(max(per_edge[1] / per_edge[0]))
    return int(max(growths) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
