import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import topicframe
from tests import toy_plugin
from topicframe import InputError, Method, PluginError, hookimpl
from topicframe.contracts.registry import registered


def announcing(kind, *records):
    return SimpleNamespace(**{f"topicframe_{kind}": hookimpl(lambda: records)})


def list_plugins_with(folder, source):
    """Run `topicframe plugins` with one more installed package."""
    (folder / "other-1.dist-info").mkdir()
    (folder / "other-1.dist-info/METADATA").write_text("Name: other\nVersion: 1\n")
    (folder / "other-1.dist-info/entry_points.txt").write_text("[topicframe]\nother = other_plugin\n")
    (folder / "other_plugin.py").write_text(source)
    command = [sys.executable, "-m", "topicframe", "plugins", "--json"]
    search = os.pathsep.join([str(folder), *sys.path])
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": search}, capture_output=True, text=True)


def test_a_broken_plugin_is_reported_and_the_rest_work(tmp_path):
    done = list_plugins_with(tmp_path, "import no_such_library")
    rows = json.loads(done.stdout)
    assert done.returncode == 0
    assert {"lda", "gibbs", "minka"} <= {row["name"] for row in rows}
    assert [row["plugin"] for row in rows if row["kind"] == "failed"] == ["other_plugin"]
    assert "no_such_library" in done.stderr


def test_installed_plugins_that_clash_are_both_named(tmp_path):
    source = (
        "import topicframe as t\n"
        "topicframe_estimators = t.hookimpl(lambda: [t.Estimator(name='minka', summary='', function=None)])"
    )
    done = list_plugins_with(tmp_path, source)
    assert done.returncode == 1
    assert "other_plugin and topicframe_minka" in done.stderr


def test_methods_clash_only_on_a_shared_model():
    with pytest.raises(PluginError, match="topicframe_gibbs and mine"):
        topicframe.register(
            announcing("methods", Method(name="gibbs", summary="", kernel=None, models=("lda",))), "mine"
        )
    own = Method(name="gibbs", summary="", kernel=None, models=("toy",))
    with registered(toy_plugin), registered(announcing("methods", own), "mine"):
        assert topicframe.plugins().method("gibbs", toy_plugin.Toy) is own


def test_a_malformed_record_is_refused():
    with pytest.raises(PluginError, match="not a named Method"):
        topicframe.register(announcing("methods", "gibbs"), "mine")


def test_a_subclass_gets_the_fast_methods_unless_it_states_other_mathematics():
    lda = topicframe.plugins().find("model", "lda")

    class Renamed(lda):
        pass

    class Changed(lda):
        def pymc_model(self, corpus, priors): ...

    class Further(Changed):
        pass

    methods = (
        {method.name for method in topicframe.plugins().methods(m)} for m in (Renamed, Changed, Further)
    )
    assert list(methods) == [{"gibbs", "cvb0", "cavi", "svi", "advi", "nuts"}, *[{"advi", "nuts"}] * 2]


def test_a_misspelt_model_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'lda'"):
        topicframe.fit(toy_plugin.corpus(), "LDA", topics=2)


@pytest.mark.parametrize("arguments", [["--help"], ["plugins"], ["fit", "--help"]])
def test_help_and_listing_load_nothing_heavy(arguments):
    script = (
        f"import sys, topicframe.cli as cli; cli.main({arguments}, standalone_mode=False);"
        "heavy = {'numba', 'pymc', 'pytensor', 'arviz', 'pandas', 'xarray', 'matplotlib', 'scipy', 'dask'};"
        "print(sorted(heavy & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"


def test_a_plain_fit_loads_no_library_that_it_does_not_use(tmp_path):
    (tmp_path / "t.txt").write_text("cats purr\ncats nap\nbonds fell\nbonds rose\n")
    script = (
        "import sys, topicframe.cli as cli;"
        "cli.main('fit t.txt --topics 2 --out run.nc'.split(), standalone_mode=False);"
        "print(sorted({'pandas', 'formulaic', 'xarray', 'matplotlib', 'arviz'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    assert printed.splitlines()[-1] == "[]"


def test_the_core_imports_no_plugin():
    script = (
        "import sys, topicframe, topicframe.results.netcdf, topicframe.results.transform;"
        "print([name for name in sys.modules if name.startswith('topicframe_')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
