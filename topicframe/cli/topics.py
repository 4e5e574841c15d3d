import click

import topicframe
from topicframe.cli.shared import json_flag, print_rows, run_argument
from topicframe.results.fit import Fit


def print_topics(fit: Fit, words: int = 10, as_json: bool = False, frex: float | None = None) -> None:
    from topicframe.analysis.words import ranked_words

    rows, is_named, marks = [], any(fit.names), fit.stability.marks
    for topic, best in enumerate(ranked_words(fit, words, frex=frex)):
        top = [fit.vocabulary[word] for word in best]
        share, unused = float(fit.topic_shares[topic]), bool(fit.unused[topic])
        which = {"topic": topic} | ({"name": fit.names[topic]} if is_named else {})
        if as_json:
            row = {"share": share, "unused": unused, "stability": marks[topic], "words": top}
        else:
            mark = "" if unused else marks[topic]
            row = {"share": f"{share:5.1%}", "stability": mark, "words": "(unused)" if unused else top}
        rows.append(which | row)
    print_rows(rows, as_json)


@click.command("topics")
@run_argument
@click.option("--words", default=10, show_default=True, help="Words per topic.")
@click.option(
    "--frex", type=float, is_flag=False, flag_value=0.5, metavar="[X]",
    help="Rank words by FREX, with this weight on exclusivity; 0.5 if none is given.",
)  # fmt: skip
@json_flag
def command(run: str, words: int, frex: float | None, as_json: bool) -> None:
    """Print each topic's share of the tokens, whether it is stable, and its top words."""
    print_topics(topicframe.load(run), words, as_json, frex)
