"""What `robustness` returns: every refit's estimate of an effect, as a table, a summary and a plot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from topicframe.errors import InputError, printable_lines
from topicframe.results.record import Record

if TYPE_CHECKING:
    from topicframe.views.drawing import Figure, Topics

ORIGINAL = "original"  # the name of the fit's own preparation, and of its own rows
FIGURES = ("estimate", "stderr", "lower", "upper", "p", "p_adjusted")
RUN = ("preparation", "topics", "seed")
MATCH = ("match", "matched", "merged_with", "likeness", "share")
COLUMNS = (*RUN, *MATCH, "supports", "words", "refits", "followed", "merged", "same_sign", "supporting")
MOST_PANELS, MOST_DRAWN = 6, 60  # by default, and at all


class Robustness:
    """The effect on each topic in the fit, and on what each refit has in place of that topic."""

    def __init__(self, fit: Record, of: str, runs: Sequence[pd.DataFrame]) -> None:
        """`runs` has the rows of the fit itself, and then those of each refit."""
        self._fit, self.of, self.refits = fit, of, len(runs) - 1
        rows = pd.concat(runs, ignore_index=True)
        self._contrast = list(rows)[: list(rows).index("estimate")]
        self._finding = rows.groupby(["topic", *self._contrast], sort=False, dropna=False).ngroup()
        is_original = rows["match"] == ORIGINAL
        direction = np.sign(rows["estimate"].where(is_original).groupby(self._finding).transform("max"))
        self._same_sign = rows["estimate"] * direction > 0
        rows["supports"] = (rows["lower"] * direction > 0) & (rows["upper"] * direction > 0)
        rows["name"] = rows["topic"].map(dict(enumerate(fit.names)))
        self._about = ["topic", *["name"] * any(fit.names), *self._contrast]
        self._rows = rows.iloc[np.argsort(self._finding.to_numpy(), kind="stable")]

    def table(self) -> pd.DataFrame:
        """A row for each topic, contrast and run. The fit's own row comes first, and then the refits'."""
        return self._rows[[*self._about, *RUN, *MATCH, *FIGURES, "supports", "words"]].reset_index(drop=True)

    def summary(self) -> pd.DataFrame:
        """A row for each topic and contrast: the fit's own estimate, and how many refits bear it out."""
        is_original = self._rows["match"] == ORIGINAL
        flags = {"same_sign": self._same_sign, "merged": self._rows["match"] == "merged"}
        refits = self._rows.assign(**flags)[~is_original].groupby(self._finding)
        counts = refits.agg(
            followed=("estimate", "count"), merged=("merged", "sum"), same_sign=("same_sign", "sum"),
            supporting=("supports", "sum"), lowest=("estimate", "min"), highest=("estimate", "max"),
        )  # fmt: skip
        original = self._rows[is_original].set_index(self._finding[is_original])
        frame = original[[*self._about, "estimate", "lower", "upper", "p_adjusted"]].assign(
            refits=self.refits
        )
        return frame.join(counts).assign(words=original["words"]).reset_index(drop=True)

    def methods(self) -> str:
        """Sentences for a paper on how the refits were made and compared."""
        refits = self._rows[self._rows["match"] != ORIGINAL]
        sizes, seeds = (", ".join(map(str, refits[name].unique())) for name in ("topics", "seed"))
        others = refits["preparation"].nunique() - 1
        prepared = translation = ""
        if others:
            prepared = f", on the original text and {others} other preparation{'s' * (others > 1)} of it"
            translation = " Topics of another preparation were first re-estimated in the original words."
        return (
            f"To test the effect of {self.of} we refitted the model {self.refits} times, each with one chain"
            f" (topics: {sizes}; seeds: {seeds}){prepared}. Each topic was followed to the refit's"
            " topics that favoured the same words, and the effect was estimated on their summed share."
            f"{translation}"
        )

    def plot(self, topics: "Topics" = None) -> "Figure":
        """A panel for each topic and contrast, with the estimate and interval of every run.

        Parameters
        ----------
        topics
            The numbers or names of the topics to draw; by default the six clearest effects.
        """
        from matplotlib.ticker import FuncFormatter

        from topicframe.views.drawing import DARK, LITERAL, new_panels, shortened, topic_labels

        findings = self._chosen(topics)
        drawing, panels = new_panels(len(findings), 5.2, 1.4 + 0.2 * (self.refits + 1))
        labels, several = topic_labels(self._fit, 3), self._rows["preparation"].nunique() > 1
        for axes, finding in zip(panels, findings, strict=True):
            rows = self._rows[self._finding.loc[self._rows.index] == finding]
            places, first = np.arange(len(rows)), rows.iloc[0]
            colours = ["black", *[DARK] * (len(rows) - 1)]
            axes.axvline(0, color="grey", linewidth=0.8)
            axes.axvline(first["estimate"], color="black", linewidth=0.6, linestyle=":")
            axes.hlines(places, rows["lower"], rows["upper"], colors=colours, linewidth=1.2)
            faces = np.where(rows["supports"], colours, "white")
            axes.scatter(rows["estimate"], places, 22, faces, edgecolors=colours, zorder=3)
            runs = [
                f"{shortened(run.preparation, 20)}, " * several
                + f"{run.topics} topics, seed {run.seed}: {run.match}"
                for run in rows.iloc[1:][[*RUN, "match"]].itertuples()
            ]
            axes.set_yticks(places, ["The fit itself", *runs], fontsize=8, **LITERAL)
            axes.set_ylim(len(rows) - 0.4, -0.6)
            openings = {"value": "", "baseline": " against "}
            known = first[self._contrast].dropna().items()
            parts = (f"{openings.get(name, f', {name} ')}{value}" for name, value in known)
            contrast = "".join(parts).strip(", ")
            axes.set_title(f"{labels[first['topic']]}\n{shortened(contrast, 50)}", fontsize=10, **LITERAL)
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}"))
            axes.locator_params(axis="x", nbins=5)
        drawing.supxlabel(
            f"Effect of {shortened(self.of, 30)}, in percentage points\nA filled dot supports the finding",
            fontsize=10,
            **LITERAL,
        )
        return drawing

    def _chosen(self, topics: "Topics") -> list[int]:
        from topicframe.views.drawing import chosen_topics

        original = self._rows[self._rows["match"] == ORIGINAL]
        if topics is None:
            clarity = original["estimate"].abs() / (original["upper"] - original["lower"])
            return self._finding[clarity.sort_values(ascending=False).index[:MOST_PANELS]].tolist()
        themes = self._fit.themes
        firsts = [themes.topics[themes.of_topic[k]][0] for k in chosen_topics(self._fit, topics, 0)]
        findings = self._finding[original.index[original["topic"].isin(firsts)]].tolist()
        if not 0 < len(findings) <= MOST_DRAWN:
            raise InputError(
                f"That is {len(findings):,} panels. Choose topics in use that give 1 to {MOST_DRAWN}."
            )
        return findings

    def __repr__(self) -> str:
        heading = f"The effect of {self.of} in {self.refits} refits"
        return printable_lines(f"{heading}\n{self.summary().round(4).to_string(index=False)}")

    def _repr_html_(self) -> str:
        return self.summary().to_html(index=False, float_format="{:.4f}".format)
