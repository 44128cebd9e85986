"""Sizes past which input is refused. Each is far above real use."""

MAX_CELL_CHARACTERS = 10_000_000
MAX_DEPTH = 100
MAX_CLASSES = 1_000_000
