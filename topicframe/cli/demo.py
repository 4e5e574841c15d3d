"""The command demo, which needs no file of the user's."""

import textwrap

import click

from topicframe import datasets
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import threads_flag
from topicframe.cli.showing import print_topics
from topicframe.contracts.model import DEFAULT_MODEL
from topicframe.corpus import Corpus
from topicframe.results.create import finished_fit
from topicframe.results.fit import Fit
from topicframe.views.report import write_report

FIRST_YEAR = 1790  # that of the first address
HELD_EQUAL = "delivery + party + bs(year, df=5)"


def state_of_the_union() -> Corpus:
    """A row per paragraph, with the president as author and the columns year, party, president, delivery."""
    rows = datasets.state_of_the_union(since=FIRST_YEAR)
    return Corpus.from_texts(
        rows["text"].tolist(),
        authors=[[name] for name in rows["president"]],
        ids=rows["id"],
        # Paragraphs of one speech are not independent, and intervals must not treat them so.
        metadata=rows.drop(columns=["id", "text"]).rename(columns={"speech": "source_document"}),
    )


def _described(fit: Fit, topic: int) -> str:
    return f"topic {topic} ({', '.join(fit.top_words(3)[topic])})"


def _greatest_change(fit: Fit) -> str:
    trend = fit.table("trend", by="year", cluster="president")
    curves = trend[fit.stability.stable[trend["topic"]]].groupby("topic")
    topic = (curves["share"].last() - curves["share"].first()).abs().idxmax()
    curve = curves.get_group(topic).to_dict("records")
    first, last = (f"{row['share']:.1%} in {row['year']:.0f}" for row in (curve[0], curve[-1]))
    return f"{_described(fit, topic)} changed most, from {first} to {last}"


def _clearest_effect(fit: Fit) -> str:
    table = fit.table("effects", of="party", given=HELD_EQUAL, cluster="president", baseline="Democratic")
    table = table[(table["value"] == "Republican") & fit.stability.stable[table["topic"]]]
    clear = table[table["p_adjusted"] < 0.05]
    if clear.empty:
        return "none differs between Republicans and Democrats of the same time by more than chance allows"
    row = clear.loc[(clear["estimate"].abs() / (clear["upper"] - clear["lower"])).idxmax()]
    estimate, lower, upper = (f"{100 * row[part]:+.1f}" for part in ("estimate", "lower", "upper"))
    return (
        f"{_described(fit, row['topic'])} divides the parties most clearly: Republicans differ from"
        f" Democrats of the same time by {estimate} percentage points (95% interval {lower} to {upper})"
    )


def findings(fit: Fit) -> str:
    """The clearest of many effects looks surer than it is, so it must pass by its adjusted p."""
    if not (stable := fit.stability.stable.sum()):
        return "No topic is known to be stable, so there is no finding to report."
    return f"Of the {stable} stable topics, {_greatest_change(fit)}. Among them, {_clearest_effect(fit)}."


def write_demo_report(fit: Fit, path: str, saved_as: str | None = None) -> str:
    """Returns the findings that it leads with."""
    found = findings(fit)
    columns = {"by": "year", "effects": "party", "given": HELD_EQUAL, "cluster": "president"}
    write_report(fit, path, saved_as, title="State of the Union", summary=found, **columns)
    return found


@click.command("demo")
@click.option("--topics", default=30, show_default=True, help="Number of topics.")
@click.option("--iterations", type=int, help="Sweeps, warm-up included.")
@click.option("--report", type=click.Path(), default="state-of-the-union.html", show_default=True)
@click.option("--out", type=click.Path(), help="The file to save the fit in; the report's name with .nc.")
@overwrite_flag
@threads_flag
def demo_command(
    topics: int, iterations: int | None, report: str, out: str | None, overwrite: bool, threads: int | None
) -> None:
    """Fit paragraphs of the State of the Union addresses (public domain), and save it with a report."""
    outputs, out = Outputs(overwrite), out or report.removesuffix(".html") + ".nc"
    outputs.report(report)
    outputs.fit(out)
    corpus = state_of_the_union()
    click.echo(f"State of the Union addresses: {corpus.summary()}", err=True)
    fit = finished_fit(corpus, DEFAULT_MODEL, topics=topics, iterations=iterations, threads=threads)
    fit.save(out)
    found = write_demo_report(fit, report, out)
    print_topics(fit)
    click.echo(f"\n{textwrap.fill(found, 100)}\n", err=True)
    click.echo(f"Open {report} in a browser to explore the topics. The fit is in {out}.", err=True)
