"""Regular expressions that are compiled on first use.

Reading has about a hundred, and most texts need a handful. To compile them all, and to import `regex`, would
take longer than tokenising a megabyte does.
"""

import re
from importlib import import_module
from typing import TYPE_CHECKING


class _Deferred:
    def __init__(self, pattern: str | bytes, flags: int, library: str) -> None:
        self.pattern, self._flags, self._library = pattern, flags, library

    def __getattr__(self, name: str) -> object:
        """A method of the compiled pattern. It is kept, so that later calls do not come here."""
        method = getattr(import_module(self._library).compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method


if TYPE_CHECKING:
    pattern = unicode_pattern = re.compile
else:

    def pattern(text: str | bytes, flags: int = 0) -> _Deferred:
        return _Deferred(text, flags, "re")

    def unicode_pattern(text: str, flags: int = 0) -> _Deferred:
        """For `regex`, which knows scripts and categories such as \\p{L}, and has the same flags."""
        return _Deferred(text, flags, "regex")
