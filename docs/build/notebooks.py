"""A page whose examples have been run, as a Jupyter notebook with its output."""

import base64
import re

import nbformat
from nbformat import v4

from docs.build.examples import EXAMPLE, Executed

FIGURE = re.compile(r"\]\((?:\.\./)*(images/([\w.-]+\.png))\)")
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
PAGE_LINK = re.compile(r"\[([^]]+)\]\([\w/.-]+\.md[#\w-]*\)")


def notebook(page: Executed) -> str:
    cells, done = [], 0
    for example in EXAMPLE.finditer(page.text):
        if example["language"] == "python":
            cells += _prose(page.text[done : example.start()], page)
            printed = (example["output"] or "").strip().removeprefix("```text\n").removesuffix("```")
            outputs = [v4.new_output("stream", name="stdout", text=printed)] if printed else []
            cells.append(v4.new_code_cell(example["code"].rstrip(), outputs=outputs))
            done = example.end()
    cells += _prose(page.text[done:], page)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def _prose(text: str, page: Executed) -> list[nbformat.NotebookNode]:
    """Figures are attached and links to pages dropped, so that the notebook is whole away from the site."""
    figures = {
        name: {"image/png": base64.b64encode(page.files[path]).decode()}
        for path, name in FIGURE.findall(text)
        if path in page.files
    }
    text = FIGURE.sub(r"](attachment:\2)", PAGE_LINK.sub(r"\1", COMMENT.sub("", text))).strip()
    return [v4.new_markdown_cell(text, attachments=figures)] if text else []
