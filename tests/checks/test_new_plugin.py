import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from click.testing import CliRunner

from topicframe.checks.contract import Contract
from topicframe.cli import main


def new_plugin(folder):
    return CliRunner().invoke(main, ["new-plugin", str(folder)], catch_exceptions=False)


def test_the_package_installs_and_its_tests_pass(tmp_path):
    folder, site = tmp_path / "topicframe-my-model", tmp_path / "site"
    assert new_plugin(folder).exit_code == 0
    install = [sys.executable, "-m", "pip", "install"]
    if not find_spec("pip"):
        install = ["uv", "pip", "install", "--python", sys.executable]
    subprocess.run([*install, "-q", "--no-deps", "--target", site, folder], check=True)
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", folder],
        cwd=tmp_path, capture_output=True, text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])},
    )  # fmt: skip
    assert run.returncode == 0, run.stdout
    assert f"{len(Contract.PARTS) + 4} passed" in run.stdout and "skipped" not in run.stdout


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "mine").mkdir()
    kept = tmp_path / "mine" / "README.md"
    kept.write_text("my work")
    assert new_plugin(kept.parent).exit_code == 1
    assert list(kept.parent.iterdir()) == [kept]
    assert kept.read_text() == "my work"


@pytest.mark.parametrize("name", ["numpy", "class", "3d", 'a"b', "topicframe-lda", "tests"])
def test_a_name_that_would_not_work_is_refused(name, tmp_path):
    assert new_plugin(tmp_path / name).exit_code == 1
    assert not list(tmp_path.iterdir())
