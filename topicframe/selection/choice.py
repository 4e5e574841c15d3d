"""What `select` returns: the candidates' scores, and a recommendation with its reason."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from math import log
from typing import TYPE_CHECKING, Any

from topicframe.contracts.method import READABLE
from topicframe.contracts.model import Model
from topicframe.contracts.score import CLEAR, Score, with_error

if TYPE_CHECKING:
    import pandas as pd

    from topicframe.views.drawing import Figure

# With a large test set any gain is clear, even one too small to be worth more topics.
NEGLIGIBLE = 0.01
LEAST_EXCLUSIVITY = 1 / 3  # below it, a top word is as good as spread over three topics
ROOM = 2 / 3  # with a smaller share of stable topics, more of them are not worth trying


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    model: Model  # ready for `topicframe.fit`
    perplexity: Score
    coherence: Score
    unused: int
    stable: float | None = None  # the share of its topics in use, where that is known
    exclusivity: float | None = None

    @property
    def faults(self) -> list[str]:
        """Why a reader could not use its topics."""
        faults = []
        if self.stable is not None and self.stable < READABLE:
            faults.append(f"only {self.stable:.0%} of its topics are stable")
        if self.exclusivity is not None and self.exclusivity < LEAST_EXCLUSIVITY:
            faults.append(f"its topics share their top words (exclusivity {self.exclusivity:.2f})")
        return faults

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
    by_vectors: int | None = None  # the groups that the vectors support, if every candidate models them

    @cached_property
    def lowest(self) -> Candidate:
        """The candidate with the lowest perplexity."""
        return min(self.candidates, key=lambda candidate: candidate.perplexity.value)

    @cached_property
    def usable(self) -> list[Candidate]:
        """The candidates that are stable and exclusive enough. Failing any, the most stable."""
        steadiest = max(candidate.stable or 0 for candidate in self.candidates)
        return [candidate for candidate in self.candidates if not candidate.faults] or [
            candidate for candidate in self.candidates if (candidate.stable or 0) == steadiest
        ]

    @cached_property
    def _best(self) -> Candidate:
        return min(self.usable, key=lambda candidate: candidate.perplexity.value)

    @cached_property
    def recommended(self) -> Candidate:
        """Of the usable, the fewest topics that are not both clearly and more than 1% worse than the best.

        With vectors, it is the candidate nearest to the number that those support.
        """
        if supported := self.by_vectors:
            return min(self.candidates, key=lambda c: (abs(log(c.topics / supported)), c.perplexity.value))

        def as_good(candidate: Candidate) -> bool:
            gap = candidate.perplexity.compare(self._best.perplexity)
            small = gap.difference <= NEGLIGIBLE * self._best.perplexity.value
            return candidate is self._best or small or gap.difference <= CLEAR * gap.stderr

        return min(filter(as_good, self.usable), key=lambda c: (c.topics, c.perplexity.value))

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
        chosen, lowest = self.recommended, self._best
        if self.by_vectors:
            return (
                f"Use {chosen}. The vectors support {self.by_vectors} groups, which topics='auto' would"
                " choose, and this is the nearest candidate. The scores judge the groups' words alone."
            )
        value = with_error(chosen.perplexity.value, chosen.perplexity.stderr)
        said = [f"Use {chosen}. Its perplexity on {self.design}, {value},"]
        if chosen is lowest:
            said.append("is the lowest." if lowest is self.lowest else "is the lowest of those fit to read.")
        else:
            gap = chosen.perplexity.compare(lowest.perplexity)
            why = "within two standard errors" if gap.difference <= CLEAR * gap.stderr else "less than 1%"
            said.append(
                f"is {with_error(gap.difference, gap.stderr)} above that of {lowest}, which is {why}."
            )
        if smaller := [candidate for candidate in self.usable if candidate.topics < chosen.topics]:
            rival = min(smaller, key=lambda candidate: candidate.perplexity.value)
            gap = rival.perplexity.compare(lowest.perplexity)
            said.append(f"Fewer topics do worse: {rival} is {with_error(gap.difference, gap.stderr)}")
            said.append("above the lowest." if lowest is self.lowest else f"above {lowest}.")
        if lowest is not self.lowest:
            why = " and ".join(self.lowest.faults)
            said.append(f"The lowest perplexity is that of {self.lowest}, but {why}.")
        if chosen.faults:
            said.append(f"No candidate is fit to read: even in this one, {' and '.join(chosen.faults)}.")
        elif chosen.stable is not None:
            said.append(f"Of its topics, {chosen.stable:.0%} are stable.")
        tried = [candidate.topics for candidate in self.candidates if candidate.name == chosen.name]
        if len(tried) > 1 and chosen.topics == max(tried):
            if not chosen.faults and (chosen.stable is None or chosen.stable >= ROOM):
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
                    "stable": candidate.stable,
                    "exclusivity": candidate.exclusivity,
                    "unused": candidate.unused,
                    "recommended": candidate is self.recommended,
                }
            )
        return rows

    def table(self) -> "pd.DataFrame":
        """The rows as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def plot(self) -> "Figure":
        """A matplotlib figure: each score against the number of topics, with bars of one standard error."""
        from matplotlib.ticker import MaxNLocator

        from topicframe.views.drawing import Figure

        panels = (
            ("perplexity", "stderr", "Held-out perplexity (lower is better)"),
            ("excess", "excess_stderr", "Above the lowest, paired by document"),
            ("coherence", "coherence_stderr", "NPMI coherence (higher is better)"),
            ("stable", "", "Share of stable topics, and exclusivity (dashed)"),
        )
        figure, table = Figure(figsize=(14, 3.6), layout="constrained"), self.table()
        for axes, (value, error, title) in zip(figure.subplots(1, 4), panels, strict=True):
            for name in table["model"].unique():
                of_model = table[table["model"] == name]
                sizes, scores = of_model["topics"], of_model[value].astype(float)
                line = axes.errorbar(
                    sizes, scores, of_model.get(error), marker="o", ms=4, capsize=3, label=name
                )[0]
                if value == "stable":
                    axes.plot(sizes, of_model["exclusivity"].astype(float), "--", color=line.get_color())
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
