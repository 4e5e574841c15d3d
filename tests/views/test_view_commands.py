import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import topicframe
from tests.views.made import themed
from topicframe.cli import main


@pytest.fixture(scope="module")
def fit():
    return topicframe.fit(themed().corpus, "at", topics=3, alpha=0.1, iterations=60, progress=False)


@pytest.fixture
def run(fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit.save("run.nc")
    return lambda line: CliRunner().invoke(main, line.split())


def test_a_table_prints_and_saves_the_fits_numbers(fit, run):
    assert fit.top_words(1)[0][0] in run("table run.nc").stdout.splitlines()[1]
    rows = json.loads(run("table run.nc documents --show year --json").stdout, parse_constant=pytest.fail)
    assert [(row["document"], row["year"]) for row in rows[-1:]] == [("doc-30", 2010)]
    assert rows[-1]["topic"] is None
    assert run("table run.nc documents --out out.csv").exit_code == 0
    np.testing.assert_allclose(pd.read_csv("out.csv", index_col="document").iloc[:, 2:], fit.doc_topic)


def test_a_models_own_tables_get_their_options(run, tmp_path):
    rows = json.loads(run("table run.nc similar_authors --author Bo --set n=1 --json").stdout)
    assert [row["author"] for row in rows] == ["Bo"]
    (tmp_path / "new.csv").write_text("id,text\nsky,star moon orbit\npets,cat dog cat\n")
    result = run("table run.nc attribution --documents new.csv --id id -n 1 --json")
    assert [(row["document"], row["author"]) for row in json.loads(result.stdout)] == [
        ("sky", "Cy"), ("pets", "Ann"),
    ]  # fmt: skip
    assert "in use" in run("table run.nc attribution --documents new.csv --out new.csv").stderr


def test_the_report_goes_beside_the_run(run, tmp_path):
    assert run("report run.nc --by year,party --no-excerpts").exit_code == 0
    page = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert "By party" in page
    assert "Opening" not in page


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report run.nc --out run.nc", "in use"),
        ("table run.nc --out run.nc", "in use"),
        ("report missing.nc --out nowhere/a.html", "does not exist"),
        ("table missing.nc --out a.ods", "CSV"),
        ("report run.nc --by yaer", "Did you mean 'year'"),
        ("table run.nc similar", "similar_authors"),
        ("table run.nc topics --by year", "no option"),
        ("table run.nc --text body", "--documents"),
        ("table run.nc --set n", "NAME=VALUE"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(run, tmp_path, line, message):
    before = (tmp_path / "run.nc").read_bytes()
    result = run(line)
    assert result.exit_code == 1
    assert message in result.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_the_commands_import_nothing_heavy():
    code = "import sys, topicframe.cli.viewing, topicframe.cli.showing; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "pandas", "matplotlib", "jinja2", "scipy"} & set(loaded.split())


def test_effects_and_plots_from_the_command_line(run, tmp_path):
    fit = topicframe.fit(themed().corpus, topics=3, iterations=80, progress=False)
    fit.save("lda.nc")
    options = {"of": "party", "given": "year", "cluster": "year", "baseline": "right"}
    flags = " ".join(f"--{name} {value}" for name, value in options.items())
    rows = json.loads(run(f"table lda.nc effects {flags} --json").stdout)
    assert rows == fit.table("effects", **options).to_dict("records")
    for _ in range(2):
        assert run(f"plot lda.nc effects {flags} --topics 0,2").exit_code == 0
    assert (tmp_path / "lda-effects.png").read_bytes().startswith(b"\x89PNG")
    assert run("plot lda.nc prevalence --by year,party --out trend.svg").exit_code == 0
    assert "must be a whole number" in run("plot lda.nc --topics x").stderr
    assert "must end in" in run("plot lda.nc --out notes.txt").stderr
