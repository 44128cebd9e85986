"""Where compiled kernels are kept when the usual places cannot be written to."""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import hbench_plugins
from hbench import compiled_cache, kernels
from support import HBENCH, ROOT, absent


@pytest.fixture
def nowhere(tmp_path, monkeypatch):
    """The package and the home folder are under a file, which stops root too."""
    (tmp_path / "file").touch()
    monkeypatch.setattr(compiled_cache, "_IN_PACKAGE", tmp_path / "file/kernels")
    monkeypatch.setattr(compiled_cache.platformdirs, "user_cache_path", lambda _: tmp_path / "file")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / f"hbench-numba-{os.getuid()}"


def test_the_last_resort_is_a_folder_that_nobody_else_can_write_to(nowhere):
    assert compiled_cache.numba_environment() == {"NUMBA_CACHE_DIR": str(nowhere)}
    nowhere.chmod(0o777)
    assert compiled_cache.numba_folder() is None
    nowhere.rmdir()
    nowhere.symlink_to(tempfile.mkdtemp())
    assert compiled_cache.numba_folder() is None


@pytest.mark.slow
def test_a_read_only_install_with_no_home_predicts_and_runs(project):
    if sys.platform != "linux":
        absent("it finds the home folder as Linux does")
    site, scratch = project.folder / "site-packages", project.folder / "scratch"
    shutil.copytree(ROOT / "hbench", site / "hbench", ignore=shutil.ignore_patterns("__pycache__"))
    (blocked := site / "hbench/kernels/__pycache__").touch()
    scratch.mkdir()
    environment = os.environ | project.env | {"TMPDIR": str(scratch)}
    environment |= {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    environment.pop("NUMBA_CACHE_DIR", None)
    model = ROOT / "tests/fixtures/format-1/svm.hb"
    for command in (["predict", model, "shop/test.csv"], ["submit", "svm", "-d", "shop"]):
        subprocess.run([HBENCH, *command], env=environment, check=True)
    assert list(scratch.glob("hbench-numba-*/kernels_*/*.nbi"))


def kernel_modules_after(code):
    listing = "import sys; print(*(n for n in sys.modules if n.startswith('hbench.kernels.')))"
    command = [sys.executable, "-c", f"{code}; {listing}"]
    found = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {name.rpartition(".")[2] for name in found.split()}


def test_svm_compiles_no_other_solver_and_anothers_plugin_compiles_all(tmp_path):
    assert not kernel_modules_after("import hbench_plugins.svm") & set(kernels.ON_DEMAND)
    (file := tmp_path / "mine.py").write_text("from hbench import kernels")
    load = (
        f"from hbench.discovery.plugins import Plugin; Plugin({str(file)!r}).registry('datasets')"
    )
    assert kernel_modules_after(load) >= set(kernels.ON_DEMAND)


def test_no_bundled_method_leaves_a_kernel_to_compile_in_its_run():
    module_of = {name: module for module, names in kernels.ON_DEMAND.items() for name in names}

    def used(tree):
        names = (getattr(node, "attr", getattr(node, "name", "")) for node in ast.walk(tree))
        return {module_of[name] for name in names if name in module_of}

    files = list(Path(hbench_plugins.__file__).parent.rglob("*.py"))
    assert files
    for file in files:
        tree = ast.parse(file.read_text(encoding="utf-8"))
        anywhere = used(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                node.body = []
        assert used(tree) == anywhere, file
