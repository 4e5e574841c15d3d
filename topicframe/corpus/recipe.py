"""How a corpus was read, so that new documents can be read alike."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

# Options that describe one kind of file, and say nothing of a file of another kind.
LAYOUT = ("format", "delimiter", "quote", "header", "sheet", "separator")


@dataclass(frozen=True)
class Recipe:
    """It holds names of columns and settings, and never a path or the value of a cell.

    Parameters
    ----------
    options
        The options of `read`: those given, and the columns that were found for `text`, `id` and `authors`.
    columns
        For a column that might be read in another way: "dmy", "mdy", "ymd", the decimal mark, or "labels".
    suffix
        That of the file's name, or "" for a folder or frame.
    """

    options: Mapping[str, Any] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    suffix: str = ""

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str)

    @classmethod
    def from_json(cls, text: str) -> "Recipe":
        return cls(**json.loads(text))

    def shareable(self, columns: Collection[str] = ()) -> "Recipe":
        """What reading new documents needs. Of the metadata it names only `columns`."""
        options = {name: value for name, value in self.options.items() if name != "sheet"}
        for name in {"as_typed", "dates"} & options.keys():
            options[name] = [c for c in options[name] if c in columns or c == options.get("authors")]
        return replace(self, options=options, columns={c: r for c, r in self.columns.items() if c in columns})

    def describe(self) -> str:
        """Sentences for a paper's methods section, or "" if there is nothing to say."""
        options, sentences = self.options, []
        if (text := options.get("text", ["text"])) != ["text"]:
            joined = "columns " + " and ".join(map(repr, text)) if len(text) > 1 else f"column {text[0]!r}"
            sentences.append(f"The text of each document was taken from the {joined}.")
        if "authors" in options:
            sentences.append(f"Authors were taken from the column {options['authors']!r}.")
        if order := options.get("date_order"):
            first = {"dmy": "day", "mdy": "month", "ymd": "year"}[order]
            sentences.append(f"Dates were read with the {first} first.")
        if marks := options.get("missing"):
            sentences.append(f"Cells that held {' or '.join(map(repr, marks))} were taken as missing.")
        return " ".join(sentences)
