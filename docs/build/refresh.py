"""Writes real output and figures into the pages named, so that they read well as plain files too."""

import sys
from pathlib import Path

from docs.build.examples import execute

DOCS = Path(__file__).parent.parent


def refresh(page: Path) -> None:
    executed = execute(page.resolve())
    page.write_text(executed.text, encoding="utf-8")
    for link, content in executed.files.items():
        if link.startswith("images/"):  # a report is too large to keep, so only the site has it
            (DOCS / link).write_bytes(content)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        refresh(Path(name))
