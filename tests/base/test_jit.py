import os
import subprocess
import sys

import pytest

KERNEL = """
from topicframe.jit import compiled
from mine.helper import value

@compiled
def kernel():
    return value()
"""
HELPER = "from topicframe.jit import compiled\n@compiled\ndef value():\n    return {}\n"


def run_kernel(folder, value, prelude=""):
    if not (folder / "mine").exists():  # once, since some versions of Numba go by the file's time
        (folder / "mine").mkdir()
        (folder / "mine/__init__.py").write_text(KERNEL)
    (folder / "mine/helper.py").write_text(HELPER.format(value))
    script = (
        f"{prelude}from topicframe.base.progress import announcing_compiles; import mine\n"
        "with announcing_compiles(): print(mine.kernel())"
    )
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    return done.stdout.strip(), "Compiling" in done.stderr


def test_a_kernel_is_cached_until_its_helper_changes(tmp_path):
    assert [run_kernel(tmp_path, value) for value in (1, 1, 2)] == [("1", True), ("1", False), ("2", True)]


def test_kernels_run_where_no_cache_folder_is_writable(tmp_path):
    refuse = "import numba.core.caching as c; c._CacheLocator.ensure_cache_path = lambda _: open('/')\n"
    assert run_kernel(tmp_path, 3, refuse) == ("3", True)
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_failed_write_to_the_cache_costs_only_a_compile(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
    assert [run_kernel(tmp_path, 4, prelude) for prelude in (full, "")] == [("4", True)] * 2


def test_a_damaged_cache_is_replaced(tmp_path):
    run_kernel(tmp_path, 5)
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    assert [run_kernel(tmp_path, 5) for _ in range(2)] == [("5", True), ("5", False)]


@pytest.mark.parametrize("package", ["mine.inner", "theirs"])
def test_a_helper_in_a_subfolder_or_another_plugin_counts_too(tmp_path, package):
    for folder in (tmp_path / "mine", tmp_path / package.replace(".", "/")):
        folder.mkdir()
        (folder / "__init__.py").touch()
    (tmp_path / "mine/__init__.py").write_text(KERNEL.replace("mine.helper", f"{package}.helper"))
    results = []
    for value in (1, 2):
        (folder / "helper.py").write_text(HELPER.format(value))
        results.append(run_kernel(tmp_path, 0)[0])
    assert results == ["1", "2"]
