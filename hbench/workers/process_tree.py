"""A worker and every process that it starts."""

import os
import time
from contextlib import suppress

import psutil

MARK_VARIABLE = "HBENCH_WORKSPACE"
_GRACE_SECONDS = 1.0


class ProcessTree:
    """The processes whose environment carries `mark`, with their sessions and children.

    The mark finds those that outlive their parent or leave its process group.
    """

    def __init__(self, mark: str, unrelated: set[int]) -> None:
        self._mark = mark
        self._seen = unrelated
        self._members: dict[int, psutil.Process] = {}

    def adopt(self, pid: int) -> None:
        self._members[pid] = psutil.Process(pid)

    def living(self) -> list[psutil.Process]:
        pids = set(psutil.pids())
        for pid in sorted(pids - self._seen):
            with suppress(psutil.Error, OSError):
                if self._is_related(psutil.Process(pid)):
                    self.adopt(pid)
        self._seen = pids
        return [member for pid, member in self._members.items() if pid in pids and _runs(member)]

    def kill(self) -> None:
        """Ask first, which lets joblib's and multiprocessing's trackers clear shared memory."""
        deadline = time.monotonic() + _GRACE_SECONDS
        while (members := self.living()) and time.monotonic() < deadline + _GRACE_SECONDS:
            for member in members:
                with suppress(psutil.Error):
                    member.terminate() if time.monotonic() < deadline else member.kill()
            time.sleep(0.01)

    def _is_related(self, process: psutil.Process) -> bool:
        return (
            process.ppid() in self._members
            or (hasattr(os, "getsid") and os.getsid(process.pid) in self._members)
            or process.environ().get(MARK_VARIABLE) == self._mark
        )


def _runs(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
