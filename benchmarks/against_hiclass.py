"""The local strategies against HiClass: speed and accuracy, or agreement."""

import argparse
import tempfile

import hbench
from hbench.api.board_reader import BoardReader
from side_by_side import THREADS, Table, at_defaults, race

LEAST = 5
LEARNERS = {"LinearSVC": "sklearn.svm", "LogisticRegression": "sklearn.linear_model"}
# HiClass's lcn and lcl ask for probabilities, which LinearSVC does not give.
FORMS = [("lcpn", "LinearSVC"), *((s, "LogisticRegression") for s in ("lcpn", "lcn", "lcl"))]


def speed(datasets: list[str], rounds: int, threads: int) -> Table:
    table = Table("Data set", "Strategy", "Ours", "HiClass with", "Theirs", "Speed-up")
    theirs = {f"{s} {name}": ("hiclass", {"strategy": s, "learner": name}) for s, name in FORMS}
    for dataset in datasets:
        results = race(at_defaults("lcpn", "lcn", "lcl") | theirs, dataset, rounds, threads)
        for strategy, learner in FORMS:
            ours, peer = results[strategy], results[f"{strategy} {learner}"]
            met = peer.seconds >= LEAST * ours.seconds and ours.accuracy >= peer.accuracy
            cells = (f"{each.seconds:.2f} s, {each.accuracy:.3f}" for each in (ours, peer))
            name, speed_up = dataset.rpartition("/")[2], f"{peer.seconds / ours.seconds:,.0f}x"
            table.add(name, f"`{strategy}`", next(cells), learner, next(cells), speed_up, met=met)
    return table


def agreement(dataset: str, threads: int) -> Table:
    table = Table("Strategy", "Learner", "Same answer, greedy", "With the default beam")
    for strategy, learner in FORMS:
        with tempfile.TemporaryDirectory() as scratch:
            db, params = f"{scratch}/board.db", {"learner": f"{LEARNERS[learner]}.{learner}"}
            for method, settings in (
                ("hiclass", {"strategy": strategy, "learner": learner}),
                (strategy, params | {"beam": 1}),
                (strategy, params),
            ):
                hbench.submit(method, dataset=dataset, params=settings, threads=threads, db=db)
            rows, reader = (
                hbench.board(dataset, history=True, db=db)[:3],
                BoardReader(db, reference=False),
            )
            beam, greedy, theirs = (reader.predictions(row)[0].chosen for row in rows)
        shares = [(ours == theirs).mean() for ours in (greedy, beam)]
        table.add(f"`{strategy}`", learner, *map("{:.2%}".format, shares), met=shares[0] >= 0.99)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "agreement"])
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=THREADS)
    options = parser.parse_args()
    if options.what == "speed":
        speed(options.datasets, options.rounds, options.threads).exit()
    else:
        agreement(options.datasets[0], options.threads).exit()


if __name__ == "__main__":
    main()
