"""MkDocs hooks: every page's examples are run, and the commands' help and the notebooks are written."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from docs.build.commands import commands_page
from docs.build.examples import EXAMPLE, execute
from docs.build.notebooks import notebook

MOST_PROCESSES = 4


def on_files(files: Files, config: MkDocsConfig) -> Files:
    def put(path: str, content: str | bytes) -> None:
        if earlier := files.get_file_from_path(path):
            files.remove(earlier)
        files.append(File.generated(config, path, content=content))

    pages = [page for page in files.documentation_pages() if EXAMPLE.search(page.content_string)]
    paths = [Path(config.docs_dir, page.src_uri) for page in pages]
    with ProcessPoolExecutor(min(os.cpu_count() or 1, MOST_PROCESSES), get_context("spawn")) as pool:
        for page, executed in zip(pages, pool.map(execute, paths), strict=True):
            page.content_string = executed.text
            for path, content in executed.files.items():
                put(path, content)
            if page.src_uri.startswith("studies/"):
                put(page.src_uri.removesuffix(".md") + ".ipynb", notebook(executed))
    put("commands.md", commands_page())
    put(
        "changelog.md",
        Path(config.docs_dir).with_name("CHANGELOG.md").read_text("utf-8").replace("](docs/", "]("),
    )
    return files
