"""What `diagnose` returns."""

import math
import textwrap
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

from topicframe.analysis.convergence import Quantity
from topicframe.errors import printable_lines

WIDTH = 100  # characters in a printed line


@dataclass(frozen=True)
class TopicCheck:
    """`stable` is None where it is not known. `overlap` is the least with its match in another chain."""

    topic: int
    words: list[str]
    unused: bool
    overlap: float | None
    chains: int  # that found it
    stable: bool | None
    found: int  # by so many of the `runs`
    runs: int  # independent searches and other chains
    together_with: list[int]


@dataclass(frozen=True)
class Answer:
    """Whether something would change what the fit reports. `changes` is None where it is not known."""

    changes: bool | None
    text: str


@dataclass(repr=False)
class Diagnosis:
    """`summary` is the verdict, and `next_step` what to do about it, with any command on a line of its own.

    `status` is converged, settled, not converged, chains disagree, too short, interrupted or unknown.
    """

    status: str
    summary: str
    next_step: str
    findings: list[str] = field(default_factory=list)
    chains: int = 1
    quantities: list[Quantity] = field(default_factory=list)  # none for a variational fit
    topics: list[TopicCheck] = field(default_factory=list)
    longer_run: Answer = Answer(None, "Not known.")
    other_seed: Answer = Answer(None, "Not known.")
    # The largest Monte Carlo error of a stable topic's share of the tokens; of any in use, if none is stable.
    monte_carlo_error: float | None = None

    @property
    def advice(self) -> list[str]:
        return [self.next_step]

    @property
    def converged(self) -> bool | None:
        return None if self.status == "unknown" else self.status == "converged"

    @property
    def rhat(self) -> float | None:
        """The worst R-hat."""
        return max((quantity.rhat for quantity in self.quantities), default=None)

    @property
    def ess(self) -> float | None:
        """The smallest effective sample size."""
        return min((quantity.ess for quantity in self.quantities), default=None)

    @property
    def answers(self) -> list[str]:
        """The two questions, each with its answer."""
        return [
            f"Would a longer run change what you report? {self.longer_run.text}",
            f"Would another seed? {self.other_seed.text}",
        ]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that strict JSON can hold. An infinite R-hat becomes None."""

        def finite(items: Iterable[tuple[str, object]]) -> dict[str, object]:
            return {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in items}

        extremes = [("converged", self.converged), ("rhat", self.rhat), ("ess", self.ess)]
        return finite(extremes) | {"advice": self.advice} | asdict(self, dict_factory=finite)

    def __repr__(self) -> str:
        step, *commands = self.next_step.split("\n")
        lead = [textwrap.fill(text, WIDTH) for text in (self.summary, f"Next: {step}")]
        parts = ["\n".join(lead + [f"    {command}" for command in commands])]
        parts += ["\n".join(textwrap.fill(text, WIDTH) for text in self.answers)]
        parts += [textwrap.fill(text, WIDTH) for text in self.findings]
        if self.quantities:
            width = max(18, *(len(quantity.name) + 1 for quantity in self.quantities))
            rows = [f"{'quantity':<{width}}{'R-hat':>7}{'ESS':>7}{'values':>8}"]
            rows += [
                f"{q.name:<{width}}{q.rhat:7.3f}{q.ess:7.0f}{q.values * self.chains:8}"
                + "  drifts" * (not q.settled)
                for q in self.quantities
            ]
            parts.append("\n".join(rows))
        return printable_lines("\n\n".join(parts))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"
