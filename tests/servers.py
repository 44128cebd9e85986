"""Real servers on loopback, and private mounts, that a test may stop or fill."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from support import absent, free_port, require


class Postgres:
    password = "s3cret-word"

    def __enter__(self):
        require("psycopg", "postgres")
        found = [shutil.which("pg_ctl"), *Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]
        self._program = next(filter(None, found), None) or absent("PostgreSQL is not installed")
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder, self._port = Path(tempfile.mkdtemp()), free_port()
        (self._folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._control(
            "initdb", "-o", "-U hbench -A scram-sha-256 --pwfile password -E UTF8 --no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self._port} -k ''")

    def stop(self):
        self._control("stop", "-m", "immediate")

    def new_database(self):
        import psycopg

        url, name = f"postgresql://hbench:{self.password}@127.0.0.1:{self._port}", f"b{uuid4().hex}"
        with psycopg.connect(f"{url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{url}/{name}"

    def _control(self, *arguments):
        command = [self._program, "-D", "data", "--silent", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True)


class Cluster:
    """A Dask scheduler and workers that share no folder or cache with each other or the client."""

    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
        self.address, self.workers = f"tcp://127.0.0.1:{self._port}", []

    def __enter__(self):
        require("distributed", "cluster")
        options = "--port", self._port, "--dashboard-address", "127.0.0.1:0"
        self.scheduler = self._start("scheduler", *options, name="scheduler")
        return self

    def __exit__(self, *_):
        for process in (*self.workers, self.scheduler):
            with suppress(psutil.Error):
                living = process.poll() is None
                for child in psutil.Process(process.pid).children() if living else ():
                    child.kill()
            process.kill()
            process.wait()

    def add_workers(self, count, threads=1, nanny=False):
        from distributed import Client

        options = (
            "--nthreads",
            threads,
            "--nanny" if nanny else "--no-nanny",
            "--local-directory",
            ".",
        )
        for _ in range(count):
            name = f"worker{len(self.workers)}"
            self.workers.append(self._start("worker", self.address, *options, name=name))
        with Client(self.address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(sum(w.poll() is None for w in self.workers), timeout=60)

    def _start(self, *arguments, name):
        (home := self._folder / name).mkdir(parents=True)
        command = [sys.executable, "-m", "dask", *map(str, arguments)]
        command += ["--host", "127.0.0.1", "--no-dashboard"]
        environment = os.environ | {"HBENCH_CACHE": str(home / "cache")}
        with (home / "log").open("w") as log:
            return subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)


def mounted(arguments):
    """A prefix for a command, which alone sees this mount."""
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("this system does not allow a private mount namespace")
    return [*private, "sh", "-ec", f'mount {arguments}; exec "$@"', "-"]
