"""Words that lead many topics at once, and so tell none of them apart."""

from collections import Counter

import numpy as np

from topicframe.results.record import Record, top_word_ids

TOP_WORDS = 10  # as many as people read of a topic
# A word of real content may lead a few related topics, as "war" does.
LEAST_TOPICS, LEAST_SHARE = 3, 1 / 3
_MOST_SHOWN = 10


def leading_words(record: Record) -> dict[str, int]:
    """The words among the top ten of a third of the topics in use, and of at least three.

    Parameters
    ----------
    record
        A fit.

    Returns
    -------
    dict
        Each word, with the number of topics that it leads. The most widespread come first.
    """
    used = np.flatnonzero(~record.unused)
    # Where a topic has under ten words of its own, the prior alone fills its list.
    leaders = [
        word
        for topic, words in zip(used, top_word_ids(record, TOP_WORDS)[used], strict=True)
        for word in words[record.topic_word[topic, words] > 1 / len(record.vocabulary)].tolist()
    ]
    least = max(LEAST_TOPICS, LEAST_SHARE * len(used))
    return {
        record.vocabulary[word]: count for word, count in Counter(leaders).most_common() if count >= least
    }


def leading_words_note(record: Record) -> str | None:
    """Advice that lists the words of `leading_words` and says how to drop them, or None if there are none.

    Parameters
    ----------
    record
        A fit.
    """
    leading = list(leading_words(record).items())[:_MOST_SHOWN]
    if not leading:
        return None
    listed = ", ".join(f"{word} ({count})" for word, count in leading)
    return (
        f"Some words lead many of the {np.count_nonzero(~record.unused)} topics at once: {listed}. "
        "If they mean nothing for your question, read the texts again with "
        f"extra_stop_words={','.join(word for word, _ in leading)!r}."
    )
