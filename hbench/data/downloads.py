"""The standard sets that are not bundled: where to get each, and finding it in a download."""

import os
import shutil
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from hbench.errors import UsageError
from hbench.folders import cache_folder, home_folder
from hbench.records import Watcher

ORIGINS = {
    "dbpedia": "kaggle.com/datasets/danofer/dbpedia-classes",
    "lshtc1-small": "lshtc.iit.demokritos.gr",
    "lshtc1-large": "lshtc.iit.demokritos.gr",
    "wos": "data.mendeley.com/datasets/9rw3vkcfy4/6",
}
DBPEDIA_URL = "https://huggingface.co/datasets/DeveloperOats/DBPedia_Classes/resolve/main/"
DBPEDIA_FILES = {
    "DBPEDIA_train.csv": "734e3630718153b2f408f474254e9df9a6e51935f325e255e3f51ce8ce0eca41",
    "DBPEDIA_val.csv": "7855379e809a27938c8e010589420e52100fddfb9d33663c68dea873b91faaca",
    "DBPEDIA_test.csv": "8e26d4c21c691bf1d485215915d1f1a73fb9555ab944df79829d01d2887ed2c6",
}


@dataclass
class _Bar:
    """What pooch expects of a progress bar."""

    name: str
    watch: Watcher
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.watch(self.name, self.done, self.total or None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def download_dbpedia(watch: Watcher) -> Path:
    """Only the files that are missing or damaged. A file is kept only if its checksum is right."""
    import pooch  # Slow to import, and seldom needed.

    url = os.environ.get("HBENCH_DBPEDIA_URL", DBPEDIA_URL).rstrip("/") + "/"
    store = pooch.create(cache_folder() / "dbpedia", url, registry=DBPEDIA_FILES)
    pooch.get_logger().setLevel("WARNING")
    for name in DBPEDIA_FILES:
        try:
            bar = _Bar(name, watch)
            store.fetch(name, downloader=pooch.HTTPDownloader(bar, chunk_size=2**18))
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
            raise UsageError(f"Cannot download {name}: {cause}. {how_to_get('dbpedia')}") from None
    return Path(store.abspath)


def how_to_get(name: str) -> str:
    return f"Get it from {ORIGINS[name]}, then run `hbench datasets fetch {name} --from PATH`."


def standard_of(name: str) -> str | None:
    """`lshtc1-small` for `lshtc1-small-task2`."""
    return base if (base := name.partition("-task")[0]) in ORIGINS else None


def locate(name: str, download: Path) -> dict[str, Path]:
    """The folder for each name that a download, packed or not, gives."""
    root = _unpacked(name, download) if download.is_file() else download
    marker = {"dbpedia": "DBPEDIA_train.csv", "wos": "YL2.txt"}.get(name, "cat_hier.txt")
    found = sorted(file.parent for file in root.rglob(marker))
    if name == "wos":  # The download holds three sizes; the largest is the standard one.
        found = [folder for folder in found if folder.name == "WOS46985"] or found
    if len(found) != 1:
        problem = f"several copies of {marker}: name one's folder" if found else f"no {marker}"
        raise UsageError(f"{download} has {problem}. {how_to_get(name)}")
    if not name.startswith("lshtc1"):
        return {name: found[0]}
    tasks = {f"{name}-task{task.name[4]}": task for task in sorted(found[0].glob("Task[1-4]_*/"))}
    if not tasks:
        raise UsageError(f"{found[0]} has no task folder beside cat_hier.txt.")
    return tasks | ({name: tasks[first]} if (first := f"{name}-task1") in tasks else {})


def _unpacked(name: str, archive: Path) -> Path:
    folder = home_folder() / "downloads" / name
    try:
        if zipfile.is_zipfile(archive):
            shutil.unpack_archive(archive, folder, "zip")
        else:  # Python before 3.11.4 lacks the filter, and raises TypeError.
            shutil.unpack_archive(archive, folder, "tar", filter="data")
    except (OSError, EOFError, TypeError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise UsageError(
            f"Cannot unpack {archive}: {error}. Unpack it, and name the folder."
        ) from None
    return folder
