"""Writing a data set's splits for other programs."""

import csv
from pathlib import Path

from hbench.contract import Dataset, Documents
from hbench.data.splits import train_and_scored
from hbench.errors import UsageError


def write_splits(dataset: Dataset, split: str, folder: Path) -> list[Path]:
    """CSV tables of text and path, which hbench reads back as the same splits."""
    taxonomy = dataset.taxonomy
    files = folder / "train.csv", folder / f"{split}.csv"
    if taken := next((file for file in files if file.exists()), None):
        raise UsageError(f"{taken} exists. Remove it, or name another folder.")
    labels = [taxonomy.label(node) for node in range(len(taxonomy))]
    try:
        for file, part in zip(files, train_and_scored(dataset, split), strict=True):
            if isinstance(part.documents, Documents):
                raise UsageError("This data set has no texts to export. Use its own files.")
            folder.mkdir(parents=True, exist_ok=True)
            with file.open("w", encoding="utf-8", newline="") as output:
                writer = csv.writer(output)
                writer.writerow(["text", "path"])
                writer.writerows(zip(part.documents, (labels[n] for n in part.labels), strict=True))
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}.") from None
    return list(files)
