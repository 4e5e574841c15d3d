"""MkDocs hooks, which make the site from pages that also read well as plain files.

Every example is run, the reference is filled in, the README becomes the home page, and each worked study
gets a notebook. What a page holds in `<!-- site: ... -->` is shown on the site alone.
"""

import os
import posixpath
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from docs.build.examples import execute
from docs.build.notebooks import notebook
from docs.build.reference import with_reference

MOST_PROCESSES = 4
FROM_ROOT = {"index.md": "README.md", "changelog.md": "CHANGELOG.md"}
SITE_ONLY = re.compile(r"<!-- site:\s(.*?)\s-->", re.DOTALL)
RELATIVE_LINK = re.compile(r"\[([^][]+)\]\(([\w./-]+)(#[\w-]+)?\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    def put(path: str, content: str | bytes) -> None:
        if earlier := files.get_file_from_path(path):
            files.remove(earlier)
        files.append(File.generated(config, path, content=content))

    root = Path(config.docs_dir).parent
    sources = FROM_ROOT | {page.src_uri: f"docs/{page.src_uri}" for page in files.documentation_pages()}
    with ProcessPoolExecutor(min(os.cpu_count() or 1, MOST_PROCESSES), get_context("spawn")) as pool:
        results = pool.map(execute, [root / source for source in sources.values()])
        for (page, source), executed in zip(sources.items(), results, strict=True):
            text = with_reference(SITE_ONLY.sub(r"\1", executed.text))
            put(page, _relinked(text, source, page))
            for path, content in executed.files.items():
                put(path, content)
            if page.startswith("studies/"):
                put(page.removesuffix(".md") + ".ipynb", notebook(executed))
    return files


def _relinked(text: str, source: str, page: str) -> str:
    """Links as the page needs them on the site. One to a file that the site lacks keeps only its words."""
    homes = {original: f"docs/{name}" for name, original in FROM_ROOT.items()}

    def relink(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[2]))
        target = homes.get(target, target)
        if not target.startswith("docs/"):
            return link[1]
        return f"[{link[1]}]({posixpath.relpath(target, posixpath.dirname(f'docs/{page}'))}{link[3] or ''})"

    prose_and_code = re.split(r"(^```.*?^```$)", text, flags=re.DOTALL | re.MULTILINE)
    prose_and_code[::2] = [RELATIVE_LINK.sub(relink, prose) for prose in prose_and_code[::2]]
    return "".join(prose_and_code)
