"""The two phases of a run: what a worker is sent, and what it answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hbench.discovery.parameters import Thresholds
from hbench.discovery.plugins import Plugin
from hbench.workers.meter import Measurement
from hbench.workers.protocol import Job

PHASES_MODULE = "hbench.runs.phases"


@dataclass(frozen=True)
class FitReport:
    measurement: Measurement
    model_bytes: int
    models: int
    source_hash: str | None
    """Of a `.py` plugin as it was imported: it may have been edited since the run was planned."""


@dataclass(frozen=True)
class PredictReport:
    measurement: Measurement


@dataclass(frozen=True)
class FitJob(Job[FitReport]):
    function = f"{PHASES_MODULE}:fit"
    returns = FitReport

    plugin: Plugin
    method: str
    seed: int
    params: dict[str, Any]
    text_options: dict[str, Any]
    thresholds: Thresholds | None
    """None to learn no cut."""
    threads: int
    task_file: Path
    validation_receipt: Path
    """A file that is made if the method reads the validation split."""
    model_folder: Path


@dataclass(frozen=True)
class PredictJob(Job[PredictReport]):
    function = f"{PHASES_MODULE}:predict"
    returns = PredictReport

    plugin: Plugin
    method: str
    seed: int
    model_folder: Path
    questions_file: Path
    answers_file: Path
    measures_latency: bool
