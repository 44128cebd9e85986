"""Other projects' classifiers, each at its authors' recommended settings.

A peer is offered if its library is installed. Each imports that library only when it runs, so that
none is charged for another's memory.
"""

from importlib.util import find_spec

import hbench
from hbench_peers.fasttext import FastText
from hbench_peers.hiclass import HiClass
from hbench_peers.linear_svc import LinearSvc
from hbench_peers.napkinxc import NapkinXc
from hbench_peers.neighbours import SklearnKnn, TopnCentroid
from hbench_peers.omikuji import Omikuji
from hbench_peers.pecos import Pecos


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    peers = {
        "fasttext": FastText,
        "hiclass": HiClass,
        "napkinxc": NapkinXc,
        "omikuji": Omikuji,
        "pecos": Pecos,
    }
    offered: dict[str, type] = {"linear-svc": LinearSvc, "sklearn-knn": SklearnKnn}
    offered |= {"topn-centroid": TopnCentroid} if find_spec("sparse_dot_topn") else {}
    return offered | {name: peer for name, peer in peers.items() if find_spec(name)}
