"""False alarms of the guesses that reading makes, on corpora that hold no records and little boilerplate.

Each corpus is written a text to a line, in files of 300, and "Refused" counts those that the safety net takes
for records. The last two columns are for the corpus as one: what is dropped from it as boilerplate.
"""

import argparse
import warnings

from tests.benchmarks.common import header, row
from tests.benchmarks.languages import german_sentences, lines
from topicframe import InputError
from topicframe.corpus.text import TextOptions
from topicframe.corpus.text.batch import batches
from topicframe.corpus.text.boilerplate import Remover
from topicframe.corpus.text.learning import rules_for
from topicframe.reading.safety_net import refuse_records

LINES = 300
CORPORA = {
    "CLINC150": "clinc150/clinc150.jsonl.gz",
    "TREC tweets": "short-texts/Tweet.jsonl",
    "Federalist papers": "federalist/federalist.jsonl.gz",
    "Chinese (PUD)": "pud/chinese.jsonl.gz",
    "Russian (PUD)": "pud/russian.jsonl.gz",
    "Hindi (PUD)": "pud/hindi.jsonl.gz",
    "20 Newsgroups": "20newsgroups/20newsgroups.jsonl.gz",
    "UN debates": "un-debates/un-debates.jsonl.gz",
}


def is_refused(texts):
    try:
        refuse_records("", "".join(" ".join(text.split())[:5000] + "\n" for text in texts), as_lines=True)
    except InputError:
        return True
    return False


def measure(name, texts):
    refused = [is_refused(texts[first : first + LINES]) for first in range(0, len(texts), LINES)]
    with warnings.catch_warnings(action="ignore"):
        rules = rules_for(TextOptions(), texts, [])
    remover = Remover(rules.boilerplate)
    for batch in batches(texts):
        rules.clean(batch, remover.remove)
    row(name, len(refused), sum(refused), len(rules.boilerplate), f"{remover.tokens:,}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=6000, help="the most to take of each corpus")
    most = parser.parse_args().texts
    header("Corpus", "Files", "Refused", "Passages dropped", "Their tokens")
    for name, path in CORPORA.items():
        measure(name, lines(path)[:most])
    measure("German sentences (10kGNAD)", german_sentences()[:most])


if __name__ == "__main__":
    main()
