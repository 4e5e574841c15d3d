"""How a model, part or method describes itself in the paragraph that `fit.methods()` writes."""

from typing import NamedTuple


class Wording(NamedTuple):
    """`text` may name the options of its model or method in braces, as in "{topics} topics"."""

    text: str
    references: tuple[str, ...] = ()
