"""What a reader takes away from the page: names, tables, charts and paper."""

import re
import shlex
from xml.etree import ElementTree

import pypdfium2
import pytest
from click.testing import CliRunner

import topicframe
from tests.views.browsing import saved, saved_rows, tabs, texts
from tests.views.made import speeches, themed
from topicframe.cli import main

SVG = "{http://www.w3.org/2000/svg}"
CHARTS = {"by": "year,year:party", "effects": "party"}


def test_names_typed_in_the_page_reach_the_fit_by_the_command_that_it_shows(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    speeches().save("run.nc")
    page = visit(speeches(), address="#names")
    names = ["", 'Coût, "vie"; =1', "+ve", "007", "+ve", ""]
    for topic, name in enumerate(names):
        page.get_by_label(f"Name of topic {topic}").fill(name)
    page.reload()
    assert "5 names" in page.text_content("#unsaved")
    path = saved(page, page.get_by_text("Download names.csv"))
    (tmp_path / path.name).write_bytes(path.read_bytes())
    result = CliRunner().invoke(main, shlex.split(page.text_content("#other pre"))[1:])
    assert result.exit_code == 0, result.output
    named = topicframe.load("run.nc")
    assert named.names == [name or None for name in names]
    assert texts(visit(named, address="#themes"), "#other h2 bdi") == ["+ve"]


def test_a_name_is_in_the_files_as_soon_as_it_is_typed(visit):
    page = visit(themed(), address="#topic-2")
    page.locator("#naming input").press_sequentially("Night sky")
    assert "Night sky" in saved(page, page.locator("#words button:text-is('SVG')")).read_text("utf-8")
    assert saved_rows(page, "#side")[1]["name"] == "Night sky"
    page.click("#circle-0")
    assert page.input_value("#naming input[aria-label$='0']") == ""


def test_a_spreadsheet_runs_no_cell_of_a_table(visit):
    odd = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", 'a;=1,"b"\nc']
    fit = themed(texts=[odd[d % 7] + f" {d}" for d in range(31)], metadata={"=head": (odd * 5)[:31]})
    rows = saved_rows(visit(fit, show=["=head"], top_documents=18), "#typical")
    cells = [cell for row in rows for cell in (*row, *row.values())]
    assert {"'=head", "'=1+1", "'+A1", "'-A1", "'@SUM(A1)", 'a;\'=1,"b"\nc'} <= set(cells)
    assert not [cell for cell in cells if re.search(r"(^|;)\s*[-=+@]", cell)]


def test_saved_effects_are_those_of_the_table(visit):
    rows = saved_rows(visit(speeches(), address="#effect-0", effects="party"), "#other")
    expected = speeches().table("effects", of="party").set_index("topic")
    assert min(float(row["estimate"]) for row in rows) < 0
    for row in rows:
        for part in ("estimate", "lower", "upper"):
            assert float(row[part]) == pytest.approx(expected.loc[int(row["topic"]), part], rel=5e-3)


def test_every_chart_and_table_can_be_saved(visit):
    page = visit(speeches(content="party").named({"Both": [1, 2]}), address="#topic-0", **CHARTS)
    for _ in tabs(page):
        for holds, kind in (("svg, .bars", "SVG"), ("table, .bars", "CSV")):
            assert (
                page.locator(f".card:visible:has({holds}):not(:has(button:text-is('{kind}')))").count() == 0
            )


def test_saved_charts_stand_alone_with_their_text_as_text(visit):
    fit = speeches().named({"<Cats> & dogs": 0})
    page = visit(fit, {"color_scheme": "dark"}, "#topic-0", **CHARTS)
    buttons = page.locator("button:text-is('SVG'):visible").all()
    assert len(buttons) == 6
    for button in buttons:
        root = ElementTree.parse(saved(page, button)).getroot()
        assert root.tag == f"{SVG}svg"
        assert root.find(f"{SVG}rect").get("fill") == "rgb(255, 255, 255)"
        assert "Topic 0 (stable): <Cats> & dogs" in " ".join(text.text for text in root.iter(f"{SVG}text"))
        for node in root.iter():
            assert not {"class", "href", "style"} & set(node.attrib)
            assert not re.search(r"NaN|undefined|var\(|url\(", " ".join(node.attrib.values()))


def printed(page):
    return [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf(format="A4"))]


def topics_on(sheet):
    return set(map(int, re.findall(r"[Tt]opic (\d+)", sheet)))


def test_every_printed_page_is_about_one_topic_and_says_which(visit):
    page = visit(speeches(), address="#topic-2", top_documents=20, **CHARTS)
    sheets = printed(page)
    assert len(sheets) > 2
    assert [topics_on(sheet) for sheet in sheets] == [{2}] * len(sheets)
    page.evaluate("() => { window.print = () => {}; }")  # the dialog, which page.pdf stands in for
    page.click("text=Print all")
    sheets = printed(page)
    assert {len(topics_on(sheet)) for sheet in sheets} == {1}
    assert set().union(*map(topics_on, sheets)) == set((~speeches().unused).nonzero()[0])
    assert set().union(*map(topics_on, printed(page))) == {2}


def test_no_view_prints_a_blank_page_or_parts_a_chart_from_its_heading(visit):
    page = visit(speeches().named({"Both": [1, 2]}), **CHARTS)
    for _ in tabs(page):
        for sheet in printed(page):
            assert sheet.strip()
            headings = re.findall(r"By year ·|By year and party ·|^\d (?:un)?stable", sheet, re.MULTILINE)
            assert sheet.count("A dot is") <= len(headings)
