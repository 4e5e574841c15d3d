"""The text rules in sentences, for the methods section of a paper."""

from collections.abc import Sequence

from topicframe.corpus.patterns import pattern
from topicframe.corpus.text.boilerplate import PLACEHOLDERS, RETWEETS
from topicframe.corpus.text.languages import NAMES
from topicframe.corpus.text.phrases import MIN_COUNT, MIN_NPMI
from topicframe.corpus.text.rules import TextRules
from topicframe.corpus.text.words import MAX_WORD_LENGTH

_FILTER_NOTE = pattern(r"Dropped (?!from)[^:]*\b(min_documents|max_share|max_words)=([\d.e-]+)")
_BOUMA = (
    "Bouma, G. (2009). Normalized (pointwise) mutual information in collocation extraction. "
    "Proceedings of GSCL, 31-40."
)
_FORMS = {
    "lemma": (
        "reduced to their lemmas by simplemma (Barbaresi, n.d.)",
        "Barbaresi, A. (n.d.). Simplemma: a simple multilingual lemmatizer for Python. Computer software.",
    ),
    "stem": (
        "reduced to their Snowball stems (Porter 2001), each shown as its commonest word",
        "Porter, M. F. (2001). Snowball: a language for stemming algorithms.",
    ),
}


def describe(rules: TextRules, withheld: bool, notes: Sequence[str]) -> list[str]:
    sentences = [*_cleaning(rules), _cutting(rules), *_removal(rules, withheld)]
    if rules.forms:
        sentences.append(f"Words were {_FORMS[rules.forms][0]}.")
    if rules.stop_forms:
        sentences.append("Our own stop words were removed in all their forms.")
    sentences += _users_words(rules, withheld)
    if rules.phrases:
        sentences.append(
            f"We joined {_counted(len(rules.phrases), 'pair')} of adjacent words that occurred at least"
            f" {MIN_COUNT} times with a normalised pointwise mutual information (Bouma 2009) of at least"
            f" {MIN_NPMI}."
        )
    return sentences + _filters(rules, notes)


def references(rules: TextRules) -> tuple[str, ...]:
    return (*[_BOUMA] * bool(rules.phrases), *([_FORMS[rules.forms][1]] if rules.forms else []))


def _cleaning(rules: TextRules) -> list[str]:
    said = []
    if rules.repair and rules.tokeniser == "words":
        said.append("Any markup was removed, and words broken at the end of a line were rejoined.")
    if rules.split_words:
        said.append(f"Documents were cut into parts of up to about {rules.split_words:,} words.")
    removed = []
    if passages := len(rules.boilerplate - {RETWEETS, PLACEHOLDERS}):
        removed.append(f"{_counted(passages, 'passage')} that opened or closed many texts")
    removed += ["the prefixes of retweets"] * (RETWEETS in rules.boilerplate)
    removed += ["placeholders for missing texts"] * (PLACEHOLDERS in rules.boilerplate)
    return said + [f"As boilerplate we removed {_and(removed)}."] * bool(removed)


def _cutting(rules: TextRules) -> str:
    read = f"read as {NAMES.get(rules.language, rules.language)} and " if rules.language else ""
    how = {"words": "into words", "whitespace": "at white space"}.get(rules.tokeniser)
    if how is None:  # its tokens keep their case, unless they become lemmas
        case = ", and lemmas were put in lower case" * (rules.lowercase and rules.forms == "lemma")
        return f"Texts were {read}split by the tokeniser {rules.tokeniser}{case}."
    return f"Texts were {read}split {how}, {'in lower case' if rules.lowercase else 'keeping their case'}."


def _removal(rules: TextRules, withheld: bool) -> list[str]:
    removed = []
    if rules.tokeniser == "words":
        removed += ["punctuation", "web and e-mail addresses", *["numbers"] * (not rules.numbers)]
        short = f"fewer than {rules.min_length} or " * (rules.min_length > 1)
        removed.append(f"words of {short}over {MAX_WORD_LENGTH} letters")
    if rules.stop_source or rules.stop_words:
        size = "" if withheld else f" of {_counted(len(rules.stop_words), 'word')}"
        removed.append(f"the words on {rules.stop_source or 'a stop list' + size}")
    return [f"We removed {_and(removed)}."] * bool(removed)


def _users_words(rules: TextRules, withheld: bool) -> list[str]:
    phrases = sum(old == new for old, new in rules.replacements)
    counts = {
        "joined {} of our own": (phrases, "phrase"),
        "made {} of words or phrases": (len(rules.replacements) - phrases, "replacement"),
        "exempted {} from the stop list and filters": (len(rules.protected), "word"),
    }
    done = [
        what.format("at least " * withheld + _counted(count, noun))
        for what, (count, noun) in counts.items()
        if count
    ]
    return [f"We {_and(done)}."] * bool(done)


def _filters(rules: TextRules, notes: Sequence[str]) -> list[str]:
    noted = {found[1]: float(found[2]) for found in map(_FILTER_NOTE.match, notes) if found}
    least = rules.applied_min_documents or rules.min_documents or int(noted.get("min_documents", 1))
    share = min(rules.max_share, noted.get("max_share", 1))
    most = rules.max_words or int(noted.get("max_words", 0))
    return [
        *[f"Words in fewer than {least:,} documents were dropped."] * (least > 1),
        *[f"Words in over {100 * share:g}% of the documents were dropped."] * (share < 1),
        *[f"Only the {most:,} commonest words were kept."] * bool(most),
    ]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _and(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
