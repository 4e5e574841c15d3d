"""Passages that many documents open or close with, and placeholders that stand for a missing text.

Content repeats too: titles open with one disease, and reviews with one complaint. So a repeated passage goes
only if it is a known formula, or is in nearly every text, or is longer than people write alike by chance.
The shares below are choices, not fitted values. tests/benchmarks/guesses.py shows what they drop from real
corpora.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import chain

from topicframe.corpus.patterns import pattern
from topicframe.corpus.text.batch import START, Batch
from topicframe.corpus.text.words import ADDRESS, BREAK, find_words, normalise, word_count

LEAST_DOCUMENTS, LEAST_SHARE = 10, 0.01  # of the distinct texts; a rarer passage may be a common remark
NEARLY_ALL = 0.9  # a passage in so many texts cannot tell their topics apart
LEAST_WORDS = 20  # more than a heading, a headline or a stock remark has
NOTABLE_SHARE = 0.05  # of the tokens: to drop so many is a warning
_MOSTLY = 0.6  # of a passage's texts: the share that must agree on its place, or on a neighbour
_SELDOM = 0.1  # of a passage's texts. If more are nothing but the passage, it is a common answer
_SAMPLE = 1500  # so that a passage in 1% of the texts is met 15 times
_SAMPLE_CHARACTERS = 1 << 24  # or fewer texts, if they are books
_EDGE = 400  # the most characters in a passage: a long sentence of a legal notice
_MOST_PASSAGES = 25  # at each end: a page of them. It bounds the time that one text can take
_REMEMBERED = 1024  # passages, so that the common ones outlast the texts' own between two meetings
_LEAST_FIXED_WORDS = 6  # around the names that vary in a passage. Fewer could be any sentence about anyone
_MOST_COLUMNS, _LONGEST_JOINED = 4, 10_000  # past either, blank lines part paragraphs and not joined columns
_SHOWN = 8  # passages in a note
# The rules hold these two names among their digests. Each stands for all that its pattern matches.
RETWEETS, PLACEHOLDERS = "retweets", "placeholders"
_RETWEET = pattern(r"(?:RT @\w+:?\s+)+")
_GONE = r"(?:not available|unavailable|withheld|missing|deleted|removed|omitted|redacted)"
_PART = r"(?:abstract|summary|description|text|content|comment|message|post|media|image|title)"
_PLACEHOLDER = pattern(
    rf"\s*(?:[\[<(]\s*(?:{_PART} )?(?:{_GONE}(?: by \w+)?|no {_PART}(?: \w+)?|blank|empty|n/?a)\s*[\]>)]"
    rf"|no (?:abstract|summary|description)(?: is)?(?: available| provided| given| found)?"
    rf"|(?:abstract|summary|description)(?: is)? {_GONE}|#?n/a|(?-i:NULL|null|NaN|nan|NA))\.?\s*",
    re.IGNORECASE,
)
_FORMULA = pattern(
    r"©|^copyright (?:\(c\) ?)?#|^\(c\) ?#|all rights reserved|protected by copyright|^published by elsevier"
    r"|^sent from (?:my (?:\w+ ){0,3}(?:i?phone|ipad|android|smartphone|device|galaxy|blackberry)|\w+ mail)\b"
    r"|is the property of \0|^get outlook for|^via @#"
    r"|^[\[<(][^\[\]<>()]{0,20}(?:read more|chars|truncated|laughter|applause)[\]>)]"
)
_CUT = pattern(r"[.!?:][\"”)]?\s+|[\n。]\s*")
_LAST_CUT = pattern(rf".*(?:{_CUT.pattern})", re.DOTALL)
_VARYING = pattern(r"\d+|(?<=@)\w+|(?<=©).*")  # a year, a handle or the holder of a copyright
_MAY_VARY = pattern(r"[\d@©]")  # far quicker to look for
_NAMES = pattern(r" [A-ZÀ-Þ]\S*(?: (?:(?:&|of|the|and|for|in|on|de) ){0,2}[A-ZÀ-Þ]\S*)*")
_LETTER = pattern(r"[^\W\d_]|©")
_WORD = pattern(r"\w{3,}")
Place = tuple[str, bool]  # a passage's key, and whether it closes its text


def _key(passage: str) -> str:
    key = " ".join(passage.lower().split())
    return _VARYING.sub("#", key) if _MAY_VARY.search(key) else key


def _nameless_key(passage: str) -> str:
    """One key for a notice whatever journal and publisher it names. A short passage keeps its names."""
    if len(words := passage.split()) < _LEAST_FIXED_WORDS:
        return _key(passage)
    key = _key(_NAMES.sub(" \0", " ".join(words)))
    return key if key.count(" ") + 1 - key.count("\0") >= _LEAST_FIXED_WORDS else _key(passage)


def digest(key: str) -> str:
    """The rules hold digests, so that a fit can be shared without any document's sentences."""
    return blake2b(key.encode("utf-8", "replace"), digest_size=8).hexdigest()


@lru_cache(_REMEMBERED)
def _digests_of(passage: str) -> tuple[str, ...]:
    return tuple(map(digest, dict.fromkeys([_key(passage), _nameless_key(passage)])))


@lru_cache(_REMEMBERED)
def _tokens_in(passage: str) -> int:
    return sum(word not in (BREAK, ADDRESS) for word in find_words(normalise(passage)))


def _blocks(text: str) -> list[str]:
    """A text that was joined from several columns has two ends for each."""
    return (
        text.split("\n\n") if len(text) < _LONGEST_JOINED and text.count("\n\n") < _MOST_COLUMNS else [text]
    )


def _peel(block: str, goes: Callable[[str, bool], bool]) -> str:
    """The block from the first passage that stays to the last. `goes` gets each, and whether it closes."""
    start, end = 0, len(block)
    while start < end and block[start].isspace():
        start += 1
    for _ in range(_MOST_PASSAGES):
        cut = _CUT.search(block, start, start + _EDGE)
        stop = cut.end() if cut else end
        if start == end or stop - start > _EDGE or not goes(block[start:stop], False):
            break
        start = stop
    for _ in range(_MOST_PASSAGES):
        while end > start and block[end - 1].isspace():
            end -= 1
        cut = _LAST_CUT.match(block, max(start, end - _EDGE), max(end - 1, 0))
        stop = cut.end() if cut else start
        if start == end or end - stop > _EDGE or not goes(block[stop:end], True):
            break
        end = stop
    return block[start:end]


class Remover:
    """Takes the passages with these digests off both ends of texts, and counts them."""

    def __init__(self, digests: frozenset[str]) -> None:
        self._digests = digests
        self._examples = {RETWEETS: "RT @name:"}  # by digest
        self._counts: Counter[str] = Counter()
        self.tokens = 0  # that were dropped

    def remove(self, batch: Batch) -> None:
        if RETWEETS in self._digests:
            batch.rewrite(self._without_retweet, [START + b"RT @"])
        if PLACEHOLDERS in self._digests:
            batch.rewrite(self._without_placeholders)
        if self._digests - {RETWEETS, PLACEHOLDERS}:
            batch.rewrite(lambda text: "\n\n".join([_peel(block, self._goes) for block in _blocks(text)]))

    def summary(self) -> str:
        shown = ", ".join(
            f"{self._examples[code][:70]!r} {count:,}x" for code, count in self._counts.most_common(_SHOWN)
        )
        more = ", ..." if len(self._counts) > _SHOWN else ""
        return f"{len(self._counts):,} passages, {self.tokens:,} tokens ({shown}{more})"

    def _without_retweet(self, text: str) -> str:
        if not (found := _RETWEET.match(text)):
            return text
        self._counts[RETWEETS] += 1
        self.tokens += 2 * found[0].count("@")  # RT, and a name
        return text[found.end() :]

    def _without_placeholders(self, text: str) -> str:
        if "\n" not in text and not _PLACEHOLDER.fullmatch(text):
            return text
        blocks = _blocks(text)
        for block in filter(_PLACEHOLDER.fullmatch, blocks):
            self._count(_key(block), block)
        return "\n\n".join([block for block in blocks if not _PLACEHOLDER.fullmatch(block)])

    def _goes(self, passage: str, closing: bool) -> bool:
        for code in _digests_of(passage):
            if code in self._digests:
                self._count(code, passage)
                return True
        return False

    def _count(self, code: str, passage: str) -> None:
        self._examples.setdefault(code, passage.strip())
        self._counts[code] += 1
        self.tokens += _tokens_in(passage)


def learn(
    texts: Sequence[str],
    repair: Callable[[str], str],
    stop_words: Collection[str],
    spared: Collection[str],
    notes: list[str],
) -> frozenset[str]:
    """The digests of the boilerplate, found in a sample of the texts. Repeats that stay get a note."""
    copies = Counter(filter(str.strip, map(repair, _sample(texts))))
    least = max(LEAST_DOCUMENTS, LEAST_SHARE * len(copies))
    found, blocks, retweets, placeholders = set(), {}, 0, 0
    for text, count in copies.items():
        retweet = _RETWEET.match(text)
        retweets += count * bool(retweet)
        blocks[text] = parts = _blocks(text[retweet.end() :] if retweet else text)
        placeholders += count * any(map(_PLACEHOLDER.fullmatch, parts))
    if retweets > 1 and "rt" not in spared:
        found.add(RETWEETS)
    if placeholders > 1 and not any(map(_PLACEHOLDER.fullmatch, spared)):
        found.add(PLACEHOLDERS)
    repeated = _repeated(copies, blocks, least)
    evident = {place for place in repeated if _is_evident(place, repeated, len(copies), blocks, stop_words)}
    if evident:  # a sentence that often stands in the middle too is part of the text
        spread = Counter(key for parts in blocks.values() for key in set(_keys_near_ends(parts)))
        evident = {place for place in evident if len(repeated[place]) >= _MOSTLY * spread[place[0]]}
    if doubtful := sorted(repeated.keys() - evident, key=lambda place: (-len(repeated[place]), place)):
        shown = ", ".join(repr(key[:70].replace("\0", "#")) for key, _ in doubtful[:3])
        notes.append(
            f"Many texts open or close alike, as with {shown}. That may be content, so it stays; "
            "to drop a phrase, replace it by nothing (replacements=)"
        )
    return frozenset(found | {digest(key) for key, _ in evident if key not in spared})


def _sample(texts: Sequence[str]) -> Iterator[str]:
    size = 0
    for position in random.Random(0).sample(range(len(texts)), min(len(texts), _SAMPLE)):
        size += len(text := texts[position])
        yield text
        if size > _SAMPLE_CHARACTERS:
            return


def _repeated(copies: Counter[str], blocks: dict[str, list[str]], least: float) -> dict[Place, set[str]]:
    """For each passage at one end of many different texts, and seldom alone, those texts.

    The texts are peeled from the outside in, for as long as that brings common passages to light.
    """
    key_of = cache(_nameless_key)
    common: set[str] = set()
    reached: dict[str, set[Place]] = defaultdict(set)  # in each text, whether peeled off or stopped at
    rests: dict[str, str] = {}
    waiting = [text for text, parts in blocks.items() if len(parts) > 1 or _CUT.search(parts[0])]
    while waiting:
        for text in waiting:

            def goes(passage: str, closing: bool, text: str = text) -> bool:
                reached[text].add((key := key_of(passage), closing))
                return key in common

            rests[text] = "".join([_peel(block, goes) for block in blocks[text]])
        counts = Counter(chain.from_iterable(reached.values()))
        new = {key for (key, _), count in counts.items() if count >= least} - common
        common.update(new)
        waiting = [text for text in reached if any(key in new for key, _ in reached[text])] if new else []
    if not common:
        return {}
    holders: dict[Place, set[str]] = defaultdict(set)
    alone = Counter[str]()
    for text, parts in blocks.items():
        if rests.get(text):
            for place in reached[text]:
                holders[place].add(text)
        else:
            alone.update(dict.fromkeys({key for key, _ in reached[text]} or {key_of(parts[0])}, copies[text]))
    return {
        (key, closing): texts
        for (key, closing), texts in holders.items()
        if key in common
        and _LETTER.search(key)
        and len({rests[text] for text in texts}) >= least
        and alone[key] <= _SELDOM * len(texts)
    }


def _is_evident(
    place: Place,
    repeated: dict[Place, set[str]],
    documents: int,
    blocks: dict[str, list[str]],
    stop_words: Collection[str],
) -> bool:
    """Whether a repeated passage, with those that it always stands beside, cannot be content."""
    (key, closing), texts = place, repeated[place]
    is_heading = key.endswith(":") and " " in key
    if len(texts) >= NEARLY_ALL * documents and not is_heading and "\0" not in key:
        return True
    together = [
        other
        for (other, other_closes), others in repeated.items()
        if other_closes == closing and len(texts & others) >= _MOSTLY * max(len(texts), len(others))
    ]
    if any(map(_FORMULA.search, together)):
        return True
    if sum(word_count(other) - other.count("\0") for other in together) < LEAST_WORDS:
        return False
    return not _names_the_subject(together, texts, blocks, stop_words)


def _names_the_subject(
    keys: list[str], holders: set[str], blocks: dict[str, list[str]], stop_words: Collection[str]
) -> bool:
    """Whether the texts that hold these passages go on to use their words, far more than other texts do.

    A third of them must, since a notice's word such as "email" turns up in a few texts of any kind.
    """
    words = {word for word in _WORD.findall(" ".join(keys)) if word not in stop_words}
    inside, outside = Counter[str](), Counter[str]()
    for text, parts in blocks.items():
        if text in holders:
            rest = " ".join(_peel(part, lambda passage, _: _nameless_key(passage) in keys) for part in parts)
            inside.update(words.intersection(_WORD.findall(rest.lower())))
        else:
            outside.update(words.intersection(_WORD.findall(text.lower())))
    others = len(blocks) - len(holders)
    return others > 0 and any(
        count / len(holders) >= max(1 / 3, 3 * outside[word] / others) for word, count in inside.items()
    )


def _keys_near_ends(blocks: Iterable[str]) -> Iterator[str]:
    """Of every passage within two passages' length of an end. The rest of a long text would take too long."""
    for block in map(str.strip, blocks):
        for part in [block] if len(block) <= 4 * _EDGE else [block[: 2 * _EDGE], block[-2 * _EDGE :]]:
            start = 0
            for stop in [*(cut.end() for cut in _CUT.finditer(part)), len(part)]:
                if start < stop <= start + _EDGE:
                    yield _nameless_key(part[start:stop])
                start = stop
