"""What a model's own tables add to a topic: its keywords, its companions, and its wording in each slice."""

import re

import numpy as np

from topicframe.privacy import FEWEST
from topicframe.results.record import setup_of
from topicframe.tables import offered, table
from topicframe.views.report import ReportOptions
from topicframe.views.report.compact import Json, as_text, short
from topicframe.views.report.privacy import Reported

DISTINCTIVE_WORDS, COMPANIONS = 6, 5  # that the page has room for, in a slice and beside a topic


def _sources(fit: Reported) -> dict[str, str]:
    """What the model gives a report to show, each with the name of the table that holds it."""
    return {shown: str(name) for shown, name in offered(fit, "report_tables").items()}


def add_keywords(fit: Reported, topics: list[Json]) -> None:
    names = _sources(fit)
    if "keywords" not in names or not len(fit.corpus):
        return
    fewest = FEWEST if fit.is_anonymous else 0
    for row in table(fit, names["keywords"]).to_dict("records"):
        if row["documents"] >= fewest and not fit.withheld[row["topic"]]:
            listed = topics[row["topic"]].setdefault("keywords", [])
            listed.append([row["keyword"], row["tokens"], row["documents"]])
    for row in table(fit, names["keyword_topics"]).dropna(subset="without_keyword").to_dict("records"):
        if not fit.withheld[row["topic"]]:
            topics[row["topic"]]["withoutKeyword"] = round(row["without_keyword"], 3)


def add_companions(fit: Reported, topics: list[Json]) -> None:
    """The topics that each goes with more than independence would have it, the closest first."""
    if not (source := _sources(fit).get("companions")) or not setup_of(fit).is_sampler:
        return
    pairs, shown = table(fit, source), np.flatnonzero(~(fit.unused | fit.withheld))
    pairs = pairs[pairs.topic.isin(shown) & pairs.other.isin(shown) & (pairs.lower > pairs.independent)]
    for number in shown:
        topics[number]["goesWith"] = []
    for row in pairs.sort_values("estimate", ascending=False).groupby("topic").head(COMPANIONS).itertuples():
        figures = np.round([row.estimate, row.lower, row.upper, row.independent], 3).tolist()
        topics[int(row.topic)]["goesWith"].append([int(row.other), *figures])


def add_wording(fit: Reported, options: ReportOptions, topics: list[Json]) -> Json | None:
    """Gives the slices' column and values, or why they are `missing`."""
    if not (source := _sources(fit).get("wording")):
        return None
    content = (fit.model.slicing_column() or "").strip().casefold()
    spellings = content, re.sub(r"c\(\s*`?(.+?)`?\s*\)", r"\1", content)
    # A slice's values are metadata, and a word that many documents share may be one document's in a slice.
    if fit.is_anonymous or not len(fit.corpus):
        return {"missing": f"See them with the table {source}."}
    named = [name for name in options.named(fit.corpus) if name.strip().casefold() in spellings]
    if not named:
        return {"missing": "To see them here, name its content column in by= or show=."}
    frame = table(fit, source, n=DISTINCTIVE_WORDS)
    codes, values = frame.iloc[:, 0].factorize()
    if len(values) > options.bins:
        return {"missing": f"To see them here, give bins={len(values)}."}
    figures = (short(frame[part].to_numpy(), 3) for part in ("probability", "difference", "lower", "upper"))
    rows = zip(codes.tolist(), frame["word"], *figures, strict=True)
    for topic, row, is_more in zip(frame["topic"], rows, np.asarray(frame["difference"] > 0), strict=True):
        if is_more and not topics[topic]["unused"]:
            topics[topic].setdefault("wording", []).append(row)
    return {"column": named[0], "values": list(map(as_text, values.tolist()))}
