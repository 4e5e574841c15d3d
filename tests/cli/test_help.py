"""Help leads with what most people need, and still reaches every option, table and plot."""

import re
from pathlib import Path

import click
import pytest

import topicframe
from tests.commands import call
from topicframe import cli
from topicframe.base.options import flag
from topicframe.cli.view_flags import options_of, typed
from topicframe.cli.wording import with_flags
from topicframe.errors import InputError
from topicframe.tables import every_table
from topicframe.views.plots import every_plot


def flags(*arguments):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", call(*arguments).stdout, re.MULTILINE)


def test_fit_leads_with_the_few_flags_that_most_people_need():
    assert flags("fit", "--help")[:2] == ["--topics", "--text"]
    assert "topicframe fit messages.csv" in call("fit", "--help").stdout


def test_the_longer_help_adds_the_fine_controls():
    short, long = flags("fit", "--help"), flags("fit", "--help-all")
    assert {"--blocks", "--decay", "--warmup", "--target-accept"} <= set(long) - set(short)
    assert {"--encoding", "--min-length"} <= set(long) - set(short)
    assert set(short) < set(long)
    assert len(long) == len(set(long))


@pytest.mark.parametrize(("command", "catalogue"), [("table", every_table), ("plot", every_plot)])
def test_every_table_and_plot_is_listed_and_each_option_is_a_flag(command, catalogue):
    listed = call(command, "--help").stdout
    for name, makers in catalogue().items():
        assert re.search(rf"^  {name}\b", listed, re.MULTILINE)
        assert {flag(option.name) for option in options_of(makers)} <= set(flags(command, name, "--help-all"))


def test_flags_arrive_as_the_types_that_are_declared():
    def made(fit, n: int = 1, level: float = 0.9, of: str = "", at: list[float] | None = None):
        """A table."""

    given = typed([made], {"n": "3", "level": ".5", "of": "1,2", "at": "1, 2.5"}, ["more=[1]"])
    assert given == {"n": 3, "level": 0.5, "of": "1,2", "at": [1.0, 2.5], "more": [1]}
    with pytest.raises(InputError, match="--n needs a whole number"):
        typed([made], {"n": "few"}, [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "lda", "groups": "code"}, "groups= is an option of the model 'dmm', not of 'lda'"),
        ({"decay": 0.7}, "decay= is an option of the method 'svi', not of 'gibbs'"),
        ({"sead": 1}, "Did you mean 'seed'"),
    ],
)
def test_an_option_of_another_model_or_method_names_it(options, message):
    with pytest.raises(InputError, match=message):
        topicframe.fit(topicframe.Corpus.from_tokens([["a", "b"]]), topics=2, **options)


def test_every_command_is_listed_under_a_heading():
    source = "".join(path.read_text("utf-8") for path in Path(cli.__file__).parent.glob("*.py"))
    defined = re.findall(r"^def (\w+)_command\(", source, re.MULTILINE)
    listed = re.findall(r"^  ([a-z-]+)  ", call("--help").stdout, re.MULTILINE)
    assert sorted(name.replace("-", "_") for name in listed if name[0] != "-") == sorted(defined)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Give text= one of: 'a', 'b'.", "Give --text one of: 'a', 'b'."),
        ("Rare (min_documents=5). Relax max_share=.", "Rare (--min-documents 5). Relax --max-share."),
        ("Give separator='* *', or documents=False.", "Give --separator '* *', or --no-documents."),
        ("The topics' words need max_share=0.5.", "The topics' words need --max-share 0.5."),
        ("There is no column 'a text= b', nor a file /tmp/id=3 or id=3.csv.", None),
        ("Call topicframe.read(source, text='a'), with colour=color or keywords={}.", None),
    ],
)
def test_messages_show_options_as_flags(message, shown):
    with click.Context(cli.main):
        assert with_flags(message) == (shown or message)


def test_an_error_names_the_flag_on_the_command_line_and_the_option_in_python(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,year\nsome words,1\n")
    assert "Give --authors one of" in call("fit", str(path), "--authors", "who").stderr
    with pytest.raises(InputError, match="Give authors= one of"):
        topicframe.read(path, authors="who")


def test_advice_names_options_in_python_and_flags_on_the_command_line(tmp_path):
    corpus = topicframe.Corpus.from_tokens([["a", "b"] * 5, ["c", "d"] * 5] * 20)
    fit = topicframe.fit(corpus, topics=2, method="cavi", progress=False)
    fit.save(tmp_path / "run.nc")
    assert "with chains=4 to see" in fit.diagnose().next_step
    assert "with --chains 4 to see" in call("diagnose", str(tmp_path / "run.nc")).stdout
