"""What the options that several tables and plots share mean, written once for their docstrings."""

import inspect
from collections.abc import Callable, Sequence
from typing import TypeVar

View = TypeVar("View", bound=Callable[..., object])

Marks = str | Sequence[str | float] | None  # numbers or dates: a list, or text with commas between
MEANINGS = {
    "of": "A metadata column. C(year) compares each year, bs(age) lets a number's effect curve, and "
    "treatment:party gives how much one column's effect differs with the other.",
    "controls": "What to hold equal: columns, or a formula such as region + bs(year). By default the fit's "
    "own prevalence formula; empty text is nothing.",
    "given": "What to hold equal: columns, or a formula such as region + bs(year). By default nothing.",
    "cluster": "A column whose documents are not independent, or authors. By default the authors, where "
    "what is compared is a property of theirs; empty text is none.",
    "baseline": "The value that the others are compared with; by default the first. With two columns, as in "
    "control:left.",
    "themes": "Add up the topics that have one name.",
    "within": "Give the effect within each group of this column, or at some values of a number.",
    "at": "Values of by to take the effect at. By default all, or a number's quartiles if it has over seven.",
    "weights": "A metadata column of survey weights.",
    "level": "The intervals' level of confidence.",
    "by": "One or two metadata columns.",
    "axis": "A column of numbers or dates, and perhaps a second whose values each get a curve.",
    "bins": "Merge a column into at most this many values.",
    "breaks": "Numbers or dates, each of which starts a range of the last such column in by.",
    "knots": "Numbers or dates at which the curve may bend. If both columns hold those, they cut the second.",
    "df": "A curve's degrees of freedom: 1 is a line. By default as few as the documents allow.",
    "topics": "The topics to draw, by number or name.",
    "label_words": "How many words to label a topic with.",
    "topic_words": "How many words to give for each topic.",
    "relevance": "From 0 to 1. At 1 words are ranked by probability; lower values favour those special to "
    "the topic.",
    "frex": "Rank by FREX instead, with this weight from 0 to 1 on exclusivity against frequency; 0.5 is "
    "usual.",
    "largest_twelve": "The numbers or names of the topics to draw; by default the 12 largest.",
    "kind": '"word" for words that intrude on a topic, "topic" for topics that intrude on a passage, or '
    '"both".',
    "per_topic": "Word tasks for each topic. The first shows its top five words, the second the next five, "
    "and so on.",
    "passages": "Topic tasks, each of which shows the opening of one document.",
    "task_seed": "The seed of the choice and order of tasks.",
    "theme_words": "How many words to give for each theme.",
    "show": 'Metadata columns to add, or "authors". Each must be the same in all the parts of a split '
    "document.",
}


def documented(**senses: str) -> Callable[[View], View]:
    """Add a Parameters section to a view's docstring. `senses` chooses where an option has two meanings."""

    def decorate(view: View) -> View:
        _, *options = inspect.signature(view).parameters
        entries = (f"{option}\n    {MEANINGS[senses.get(option, option)]}" for option in options)
        view.__doc__ = "\n".join([inspect.getdoc(view) or "", "", "Parameters", "----------", *entries])
        return view

    return decorate
