"""Coders' answers to intrusion tasks: how often they found the intruder, and how well they agree."""

import os
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from topicframe.base.options import as_list
from topicframe.errors import InputError
from topicframe.reading.rows import read_rows
from topicframe.results.record import Record
from topicframe.validation.intruders import key_table

Sheet: TypeAlias = pd.DataFrame | str | Path
METHODS = (
    "In {tasks} {kind} intrusion tasks (Chang et al. 2009; coders: {coders}), {precision:.0%} of answers"
    " found the intruder (95% interval {lower:.0%} to {upper:.0%}), against {chance:.0%} by chance."
)


def scores_table(fit: Record, answers: Sheet | Sequence[Sheet], key: Sheet | None = None) -> pd.DataFrame:
    """How often coders found the intruders, against chance, and how well they agree: in all and by topic.

    Parameters
    ----------
    answers
        The filled sheets: files or frames, or a folder of files. Each is one coder's, unless its column
        coder names several.
    key
        The table intruder_key, or its file. It is needed unless the tasks were made with the default options.
    """
    tasks = _key(key_table(fit) if key is None else key, fit)
    given = pd.concat(_answers(answers), ignore_index=True)
    if given.empty:
        raise InputError("No task is answered. Coders put the intruder's number in the column answer.")
    if len(strange := given[~given["task"].isin(tasks.index)]):
        first = strange.iloc[0]
        raise InputError(
            f"The task {first['task']!r:.40} of {first['coder']} is not in the key. Give as key= the table"
            " intruder_key that was made with that sheet."
        )
    if len(twice := given[given.duplicated(["coder", "task"])]):
        first = twice.iloc[0]
        raise InputError(f"{first['coder']} answered the task {first['task']} twice. Give each coder a name.")
    given = given.join(tasks, on="task")
    given["choice"] = [_choice(row) for row in given.to_dict("records")]
    rows, words = [], fit.top_words(5)
    for kind, of_kind in given.groupby("kind", sort=False):
        rows.append({"kind": kind, "topic": None, **figures(of_kind)})
        for topic, of_topic in of_kind.groupby("topic") if kind == "word" else ():
            rows.append({"kind": kind, "topic": topic, **figures(of_topic), "words": ", ".join(words[topic])})
    frame = pd.DataFrame(rows).astype({"topic": "Int64"})
    frame.attrs["methods"] = " ".join(METHODS.format(**row) for row in rows if row["topic"] is None)
    return frame.sort_values(
        ["topic", "kind"], ascending=[True, False], na_position="first", ignore_index=True
    )


def figures(answers: pd.DataFrame) -> dict[str, float]:
    """From a row for each answer, with its task, coder, choice, correct choice and number of options."""
    by_task = [rows for _, rows in answers.groupby("task", sort=False)]
    votes = [np.bincount(rows["choice"] - 1, minlength=rows["options"].iloc[0]) for rows in by_task]
    hits = np.array([tally[rows["correct"].iloc[0] - 1] for tally, rows in zip(votes, by_task, strict=True)])
    counts, chances = (
        np.array([tally.sum() for tally in votes]),
        np.array([1 / len(tally) for tally in votes]),
    )
    lower, upper = _interval(hits, counts)
    # Had the intruder been any option at random, its votes would be those of any option. That holds however
    # alike the coders think.
    by_chance = reduce(np.convolve, (np.bincount(tally) / len(tally) for tally in votes))
    pairs, alike = counts * (counts - 1), sum(tally @ (tally - 1) for tally in votes)
    agreement, expected = (
        (alike / pairs.sum(), pairs @ chances / pairs.sum()) if pairs.any() else (np.nan, np.nan)
    )
    return {
        "tasks": len(votes), "coders": answers["coder"].nunique(), "answers": len(answers),
        "precision": hits.sum() / counts.sum(), "lower": lower, "upper": upper,
        "chance": counts @ chances / counts.sum(), "p": min(by_chance[hits.sum() :].sum(), 1.0),
        "agreement": agreement, "kappa": (agreement - expected) / (1 - expected),
    }  # fmt: skip


def _interval(hits: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Wilson's 95% interval. Answers to one task are alike, so they count as fewer (a design effect)."""
    tasks, total = len(counts), counts.sum()
    share, size, z = hits.sum() / total, float(total), stats.norm.ppf(0.975)
    if 1 < tasks < total:
        variance = np.square(hits - share * counts).sum() / total**2 * tasks / (tasks - 1)
        size = float(np.clip(share * (1 - share) / variance, tasks, total)) if variance else tasks
        z = stats.t.ppf(0.975, tasks - 1) if size > tasks else z
    centre, half = share + z**2 / (2 * size), z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2))
    return max((centre - half) / (1 + z**2 / size), 0.0), min((centre + half) / (1 + z**2 / size), 1.0)


def _choice(row: Mapping[Hashable, Any]) -> int:
    """An option's number, or the option itself."""
    options = [str(row.get(f"option_{number}", "")).casefold() for number in range(1, row["options"] + 1)]
    for spellings in ([str(number) for number in range(1, len(options) + 1)], options):
        if (answer := row["answer"].casefold().removesuffix(".0")) in spellings:
            return spellings.index(answer) + 1
    raise InputError(
        f"{row['coder']} answered {row['answer']!r:.40} to the task {row['task']}. An answer is a number"
        f" from 1 to {len(options)}, or one of the options, or blank."
    )


def _key(sheet: Sheet, fit: Record) -> pd.DataFrame:
    numbers = ["topic", "options", "correct"]
    frame = _texts(sheet, "The key", ["task", "kind", *numbers]).drop_duplicates("task").set_index("task")
    key = frame[numbers].apply(pd.to_numeric, errors="coerce")
    if not (key["topic"].between(0, fit.model.topics - 1) & key["correct"].between(1, key["options"])).all():
        raise InputError(
            "The key is damaged, or is not this fit's. Make it again with the table intruder_key."
        )
    return key.astype(int).assign(kind=frame["kind"])


def _answers(sheets: Sheet | Sequence[Sheet]) -> list[pd.DataFrame]:
    if isinstance(sheets, str | os.PathLike) and (path := Path(sheets).expanduser()).is_dir():
        sheets = sorted(
            file for file in path.iterdir() if file.is_file() and not file.name.startswith((".", "~"))
        )
    elif isinstance(sheets, str):
        sheets = as_list(sheets, is_one=lambda text: Path(text).expanduser().exists())
    if not (listed := list(sheets) if isinstance(sheets, list | tuple) else [sheets]):
        raise InputError("answers holds no sheet.")
    frames = []
    for number, sheet in enumerate(listed, 1):
        name = f"Sheet {number}" if isinstance(sheet, pd.DataFrame) else str(sheet)
        frame = _texts(sheet, name, ["task", "answer"])
        # A coder may write their name once, at the top.
        coders = frame.get("coder", pd.Series("", frame.index)).replace("", None).ffill().bfill().fillna(name)
        kept = ["task", "answer", *(column for column in frame if column.startswith("option_"))]
        frames.append(frame[kept].assign(coder=coders)[frame["answer"] != ""])
    return frames


def _texts(sheet: object, name: str, needed: list[str]) -> pd.DataFrame:
    """A sheet whose cells are all text, with "" for a blank."""
    if isinstance(sheet, str | os.PathLike):
        header, *rows = [cells for _, cells in read_rows(sheet)] or [[]]
        sheet = pd.DataFrame(
            [dict(zip(header, cells, strict=False)) for cells in rows], columns=[*dict.fromkeys(header)]
        )
    if not isinstance(sheet, pd.DataFrame):
        raise InputError(f"A sheet must be a file or a DataFrame, not {sheet!r:.40}.")
    frame = sheet.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell).strip()).astype(object)
    frame = frame.rename(columns=lambda column: str(column).strip().casefold()).reset_index(drop=True)
    if missing := [column for column in needed if column not in frame]:
        raise InputError(f"{name} has no column {missing[0]!r}. It needs {', '.join(needed)}.")
    return frame
