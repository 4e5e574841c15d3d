"""Tables that are longer than one block of rows."""

import json

import pandas as pd
import pytest

from topicframe import InputError, read
from topicframe.reading import BUNDLE

COUNT = 8 * BUNDLE + 3
TEXTS = [f"the {('cat', 'dog', 'owl')[row % 3]} ate {row}" for row in range(COUNT)]


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("name", ["frame", "t.csv", "t.jsonl", "t.parquet"])
def test_every_source_gives_the_same_corpus(name, zone):
    moments = pd.Series(pd.date_range("1969-12-31", periods=COUNT, freq="90500ms", tz=zone))
    moments[5] = pd.NaT
    dates = [None if pd.isna(moment) else moment.isoformat() for moment in moments]
    frame = pd.DataFrame({"id": range(7, COUNT + 7), "text": TEXTS, "date": moments})
    frame.to_csv("t.csv", index=False)
    frame.assign(date=dates).to_json("t.jsonl", orient="records", lines=True)
    frame.to_parquet("t.parquet")
    corpus = read(frame if name == "frame" else name)
    assert corpus.tokens() == [text.split()[1:3] for text in TEXTS]
    assert (corpus.ids, corpus.metadata) == (frame["id"].tolist(), {"date": dates})


@pytest.mark.parametrize("rows", [BUNDLE - 2, BUNDLE - 1, BUNDLE])
def test_only_the_last_row_is_taken_for_totals(save, rows):
    lines = "".join(f"r{row},1,{TEXTS[row]}\n" for row in range(rows))
    assert len(read(save("t.csv", f"id,cost,text\n{lines}Total,6,\n,,\n"))) == rows
    assert len(read(save("t.csv", f"id,cost,text\n{lines}Total,6,\nlast,1,the end\n"))) == rows + 2


def test_a_key_may_first_come_late(save):
    lines = [json.dumps({"text": text}) for text in TEXTS] + ['{"text": "the cat", "stars": 4}']
    assert read(save("t.jsonl", "\n".join(lines))).metadata == {"stars": [None] * COUNT + [4]}


@pytest.mark.parametrize("fault", ['{"text": "a"}, {"text": "b"}', '{"text": "a', "7"])
def test_a_faulty_line_of_json_is_named(save, fault):
    lines = [json.dumps({"text": text}) for text in TEXTS]
    lines[700] = fault
    with pytest.raises(InputError, match="line 701:"):
        read(save("t.jsonl", "\n".join(lines)))


@pytest.mark.parametrize("fault", ["r", "r,a cat,3"])
def test_a_row_of_another_width_is_named(save, fault):
    lines = [f"r{row},{text}" for row, text in enumerate(TEXTS)]
    lines[700] = fault
    with pytest.raises(InputError, match="line 702:"):
        read(save("t.csv", "\n".join(["id,text", *lines])))
