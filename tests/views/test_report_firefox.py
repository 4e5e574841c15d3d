"""One reader's way through the report, over the parts in which browsers differ."""

import base64
import shutil
from xml.etree import ElementTree

import pypdfium2
import pytest

from tests.views.firefox import running, until
from tests.views.made import speeches

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER = "\ue007"


@pytest.mark.skipif(PROGRAM is None, reason="There is no Firefox on PATH.")
def test_a_reader_can_explore_name_save_and_print(tmp_path, tmp_path_factory):
    fit = speeches()
    fit.report(tmp_path / "report.html", by="year", effects="party")

    def downloaded(pattern):
        return until(lambda: next((path for path in tmp_path.glob(pattern) if path.stat().st_size), None))

    with running(PROGRAM, tmp_path_factory.mktemp("profile"), tmp_path) as firefox:

        def shows(heading):
            until(lambda: firefox.text("#heading").startswith(heading))

        firefox.send("Navigate", url=(tmp_path / "report.html").as_uri())
        first = firefox.text("#heading")
        unstable = fit.stability.marks.index("unstable")
        firefox.click(f"#circle-{unstable} circle")
        shows(f"Topic {unstable}")
        firefox.send("Back")
        shows(first)

        firefox.type("#search", f"topic 1{ENTER}")
        shows("Topic 1")
        firefox.type("#naming input", "=Café")
        firefox.click("#charts svg")
        assert "whole documents" in firefox.text("#charts .readout")

        for sheet in pypdfium2.PdfDocument(base64.b64decode(firefox.send("Print"))):
            assert "topic 1" in sheet.get_textpage().get_text_range().lower()

        firefox.click("#charts [aria-label^='Save as SVG']")
        assert "=Café" in "".join(ElementTree.parse(downloaded("*.svg")).getroot().itertext())
        firefox.click("#tabs [data-view=names]")
        until(lambda: "Download" in firefox.text("#other"))
        firefox.click("#other button")
        assert fit.named(downloaded("names.csv")).names[:2] == ["Pets", "=Café"]
