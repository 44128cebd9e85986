"""Web of Science folders: line-aligned X.txt, YL1.txt (parent) and YL2.txt (child within it)."""

from pathlib import Path

from hbench.contract import Dataset
from hbench.data.files import bad_line, read_lines
from hbench.errors import UsageError


def wos_files(folder: Path) -> dict[str, Path]:
    files = {
        "train": folder / "X.txt",
        "parents": folder / "YL1.txt",
        "children": folder / "YL2.txt",
    }
    return files if all(path.is_file() for path in files.values()) else {}


def read_wos(files: dict[str, Path], encoding: str | None = None) -> Dataset:
    columns = {
        path: [line.strip() for line in read_lines(path, encoding)] for path in files.values()
    }
    for path, lines in columns.items():
        while lines and not lines[-1]:
            lines.pop()
        if path != files["train"] and "" in lines:
            raise bad_line(path, lines.index("") + 1, "this line has no label.")
    if len(sizes := {len(lines) for lines in columns.values()}) > 1 or sizes == {0}:
        counts = ", ".join(f"{path.name} {len(lines):,}" for path, lines in columns.items())
        raise UsageError(f"The files of {files['train'].parent} must have as many lines: {counts}.")
    return Dataset.from_texts(
        train=[(text, path) for text, *path in zip(*columns.values(), strict=True)]
    )
