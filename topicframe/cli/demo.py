import click

import topicframe
from topicframe.cli.outputs import Outputs, overwrite_flag
from topicframe.cli.shared import threads_flag
from topicframe.cli.topics import print_topics


@click.command("demo")
@click.option("--topics", default=30, show_default=True, help="Number of topics.")
@click.option("--iterations", type=int, help="Sweeps, warm-up included.")
@click.option("--report", type=click.Path(), default="state-of-the-union.html", show_default=True)
@overwrite_flag
@threads_flag
def command(topics: int, iterations: int | None, report: str, overwrite: bool, threads: int | None) -> None:
    """Fit paragraphs of the State of the Union addresses, and write a report."""
    from topicframe.cli.demo_corpus import state_of_the_union

    Outputs(overwrite).report(report)
    corpus = state_of_the_union()
    click.echo(f"State of the Union addresses: {corpus.summary()}", err=True)
    fit = topicframe.fit(corpus, "lda", topics=topics, iterations=iterations, threads=threads)
    if fit.interrupted:
        raise KeyboardInterrupt
    fit.report(report, title="State of the Union", by=["year", "party"], show=["year"])
    print_topics(fit)
    click.echo(f"Open {report} in a browser to explore the topics.", err=True)
