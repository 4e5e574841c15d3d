"""The record by which a plugin announces a file format."""

from dataclasses import dataclass
from typing import Literal

from topicframe.contracts.reference import Reference


@dataclass(frozen=True, kw_only=True)
class Reader:
    """A file format that `topicframe.read` can take.

    Parameters
    ----------
    name
        The value of `format=` that chooses it.
    summary
        One line for `topicframe plugins`.
    function
        `function(source)` yields a dictionary of cells for each document. It may instead return `Records`,
        to say which columns are the text, ids and authors, or a `Corpus` of counts.
    files
        Patterns of the file names that it reads, in lower case, such as `"*.csv"`.
    claims
        `claims(source)` says whether `source.start` is in this format. It is asked about plain text
        files, files of no known name, and the text of documents such as Word files.
    holds
        What one file is: many `"records"`, one `"document"`, word `"counts"`, or plain `"text"`, which is
        one document in a folder and otherwise goes to `function`.
    """

    name: str
    summary: str
    function: Reference
    files: tuple[str, ...] = ()
    claims: Reference | None = None
    holds: Literal["records", "document", "counts", "text"] = "records"
