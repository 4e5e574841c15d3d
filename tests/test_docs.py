"""The manual's links lead somewhere, and it shows every table and plot. `make docs` runs its examples."""

import re
from pathlib import Path

import pytest

from topicframe.datasets import simulated_messages, simulated_survey
from topicframe.datasets.survey import THEMES
from topicframe.tables import every_table
from topicframe.views.plots import every_plot

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def prose(page):
    """The page as a reader of the plain file sees it, without its code."""
    return re.sub(r"<!--.*?-->|^```.*?^```$", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_to_sections_find_them(page):
    for name, section in re.findall(r"\]\(([\w/.-]*)#([^)]+)\)", prose(page)):
        titles = re.findall(r"^#+ (.*)", prose(page.parent / name if name else page).lower(), re.MULTILINE)
        assert section in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("name", every_plot())
def test_the_reference_has_a_picture_of_every_plot(name):
    section = (DOCS / "plots.md").read_text("utf-8").partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    assert f'.plot("{name}"' in section
    assert f"<!-- generated: plot {name} -->" in section
    assert f'.savefig("plot-{name}.png")' in section
    assert f"](images/plot-{name}.png)" in section


def test_the_reference_lists_every_table():
    listed = re.findall(r"`(\w+)`", prose(DOCS / "tables.md"))
    assert [name for name in every_table() if name not in listed] == []


def test_the_simulated_survey_has_the_effects_that_its_study_quotes():
    survey = simulated_survey(8000)
    remarks = survey["answer"].str.count(r"\.")
    survey["traffic"] = survey["answer"].str.count(THEMES["traffic"][1]) / remarks
    means = survey.groupby(["tenure", "treatment"])["traffic"].mean().unstack()
    # Each difference has a standard error near 0.011.
    assert list(means["leaflet"] - means["control"]) == pytest.approx([0.2, 0], abs=0.04)
    assert survey["weight"][survey["tenure"] == "owner"].sum() / len(survey) == pytest.approx(0.5, abs=0.02)


def test_later_messages_have_one_more_subject():
    earlier, later = (set(simulated_messages(200, later=later)["subject"]) for later in (False, True))
    assert len(earlier) == 7
    assert later == earlier | {"app crash"}
