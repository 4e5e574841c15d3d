"""How often the language is found, on small samples of real corpora and on single informal messages.

"Asked" is how often the detector had to be loaded, because function words left the language in doubt.
"""

import argparse
import csv
import random
import re
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.common import corpora, header, records, row
from topicframe.corpus.text import TextOptions, detection


def lines(name):
    return [record["text"] for record in records(corpora() / name)]


def german_sentences():
    with (corpora() / "german-10kgnad/test.csv").open(encoding="utf-8", newline="") as file:
        articles = [text for _, text in csv.reader(file, delimiter=";", quotechar="'")]
    return [sentence for text in articles for sentence in re.split(r"(?<=\.) ", text)]


def measure(name, trials):
    right = asked = mixed = 0
    for language, texts in trials:
        notes = []
        with patch.object(detection, "_detected", wraps=detection._detected) as detector:
            right += detection.find_language(texts, notes, TextOptions(stop_words="none")) == language
        asked += detector.called
        mixed += len(notes) > 1
    row(name, len(trials), *(f"{count / len(trials):.0%}" for count in (right, asked, mixed)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    trials, sample = range(parser.parse_args().trials), random.Random(0).sample
    sources = {
        "Requests (CLINC150)": ("en", lines("clinc150/clinc150.jsonl.gz")),
        "Tweets without stop words": ("en", lines("short-texts/Tweet.jsonl")),
        "German sentences (10kGNAD)": ("de", german_sentences()),
        "Russian (PUD)": ("ru", lines("pud/russian.jsonl.gz")),
        "Hindi (PUD)": ("hi", lines("pud/hindi.jsonl.gz")),
        "Chinese (PUD)": ("zh", lines("pud/chinese.jsonl.gz")),
    }
    header("Texts", "Trials", "Right", "Asked", "Called mixed")
    for name, (language, texts) in sources.items():
        for size in (5, 200):
            measure(f"{name}, {size} texts", [(language, sample(texts, size)) for _ in trials])
    english, german = sources["Requests (CLINC150)"][1], sources["German sentences (10kGNAD)"][1]
    measure("180 requests and 20 German", [("en", sample(english, 180) + sample(german, 20)) for _ in trials])
    informal = (Path(__file__).parents[1] / "corpus/text/informal.txt").read_text(encoding="utf-8")
    messages = [line.split(" | ") for line in informal.splitlines()[1:]]
    measure("One invented informal message", [(language, [text]) for language, text, _ in messages])


if __name__ == "__main__":
    main()
