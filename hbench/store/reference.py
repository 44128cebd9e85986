"""The board that ships with hbench, whose rows give a first run a field to be ranked in."""

from pathlib import Path

from hbench.store.database import Database


def reference_board() -> Database:
    packaged = Path(__file__).with_name("reference.db")
    # The wheel is built with a copy of the tracked board; an editable install has only that board.
    return Database(packaged if packaged.exists() else Path(__file__).parents[2] / "leaderboard.db")
