"""What `select` returns: the candidates' scores, and a recommendation with its reason."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

from topicframe.contracts.model import Model
from topicframe.contracts.score import CLEAR, Score, with_error

# With a large test set any gain is clear, even one too small to be worth more topics.
NEGLIGIBLE = 0.01


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    model: Model  # ready for `topicframe.fit`
    perplexity: Score
    coherence: Score
    unused: int

    @property
    def topics(self) -> int:
        return self.model.topics

    def __str__(self) -> str:
        return f"{self.name} with {self.topics} topic{'s' * (self.topics != 1)}"


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    candidates: list[Candidate]
    design: str  # what was held out
    unfinished: int = 0  # candidates lost to Ctrl-C

    @cached_property
    def lowest(self) -> Candidate:
        """The candidate with the lowest perplexity."""
        return min(self.candidates, key=lambda candidate: candidate.perplexity.value)

    @cached_property
    def recommended(self) -> Candidate:
        """The fewest topics that are not both clearly and more than 1% worse than the lowest perplexity."""

        def as_good(candidate: Candidate) -> bool:
            gap = candidate.perplexity.compare(self.lowest.perplexity)
            small = gap.difference <= NEGLIGIBLE * self.lowest.perplexity.value
            return candidate is self.lowest or small or gap.difference <= CLEAR * gap.stderr

        return min(filter(as_good, self.candidates), key=lambda c: (c.topics, c.perplexity.value))

    @property
    def topics(self) -> int:
        """The recommended number of topics."""
        return self.recommended.topics

    @property
    def model(self) -> Model:
        """The recommended model with its options: `topicframe.fit(corpus, selection.model)`."""
        return self.recommended.model

    @property
    def reason(self) -> str:
        chosen, lowest = self.recommended, self.lowest
        value = with_error(chosen.perplexity.value, chosen.perplexity.stderr)
        said = [f"Use {chosen}. Its perplexity on {self.design}, {value},"]
        if chosen is lowest:
            said.append("is the lowest.")
        else:
            gap = chosen.perplexity.compare(lowest.perplexity)
            why = "within two standard errors" if gap.difference <= CLEAR * gap.stderr else "less than 1%"
            said.append(
                f"is {with_error(gap.difference, gap.stderr)} above that of {lowest}, which is {why}."
            )
        if smaller := [candidate for candidate in self.candidates if candidate.topics < chosen.topics]:
            rival = min(smaller, key=lambda candidate: candidate.perplexity.value)
            gap = rival.perplexity.compare(lowest.perplexity)
            said.append(f"Fewer topics do worse: {rival} is {with_error(gap.difference, gap.stderr)}")
            said.append("above the lowest.")
        tried = [candidate.topics for candidate in self.candidates if candidate.name == chosen.name]
        if len(tried) > 1 and chosen.topics == max(tried):
            said.append("This is the most topics tried, so try more.")
        elif len(tried) > 1 and 1 < chosen.topics == min(tried):
            said.append("This is the fewest topics tried, so try fewer.")
        if chosen.unused:
            said.append(f"It leaves {chosen.unused} of its topics unused.")
        if not chosen.perplexity.held_out:
            said.append("Many test documents repeat training documents: remove duplicates and select again.")
        if self.unfinished:
            said.append(f"The run was interrupted, and {self.unfinished} of the candidates are missing.")
        return " ".join(said)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each candidate. `excess` is its perplexity above the lowest, paired by document."""
        rows = []
        for candidate in self.candidates:
            gap = candidate.perplexity.compare(self.lowest.perplexity)
            rows.append(
                {
                    "model": candidate.name,
                    "topics": candidate.topics,
                    "perplexity": candidate.perplexity.value,
                    "stderr": candidate.perplexity.stderr,
                    "excess": gap.difference,
                    "excess_stderr": gap.stderr,
                    "coherence": candidate.coherence.value,
                    "coherence_stderr": candidate.coherence.stderr,
                    "unused": candidate.unused,
                    "recommended": candidate is self.recommended,
                }
            )
        return rows

    def table(self) -> Any:
        """The rows as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def plot(self) -> Any:
        """A matplotlib figure: each score against the number of topics, with bars of one standard error."""
        from matplotlib.ticker import MaxNLocator

        from topicframe.views.plots import Figure

        panels = (
            ("perplexity", "stderr", "Held-out perplexity (lower is better)"),
            ("excess", "excess_stderr", "Above the lowest, paired by document"),
            ("coherence", "coherence_stderr", "NPMI coherence (higher is better)"),
        )
        figure, rows = Figure(figsize=(11, 3.6), layout="constrained"), self.rows()
        for axes, (value, error, title) in zip(figure.subplots(1, 3), panels, strict=True):
            for name in dict.fromkeys(row["model"] for row in rows):
                own = [(row["topics"], row[value], row[error]) for row in rows if row["model"] == name]
                axes.errorbar(*zip(*own, strict=True), marker="o", markersize=4, capsize=3, label=name)
            axes.axvline(self.topics, color="grey", linestyle=":", label="recommended")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set_xlabel("Topics")
            axes.set_title(title, fontsize=10)
        figure.axes[0].legend(frameon=False)
        return figure

    def __repr__(self) -> str:
        return f"{self.table().round(3).to_string(index=False)}\n\n{self.reason}"

    def _repr_html_(self) -> str:
        return f"{self.table().round(3).to_html(index=False)}<p>{escape(self.reason)}</p>"
