"""Passages that many documents open or close with, and placeholders that stand for a missing text."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from hashlib import blake2b
from statistics import median

from topicframe.corpus.columns import MISSING
from topicframe.corpus.text.words import word_count

LEAST_DOCUMENTS, LEAST_SHARE = 10, 0.01
_SAMPLE, _SAMPLE_CHARACTERS = 1500, 1 << 24
_EDGE = 400  # the most characters in a passage
_MOST_PASSAGES = 25  # at each end
_CUT = re.compile(r"[.!?:][\"”)]?\s+|[\n。]\s*")
_LAST_CUT = re.compile(rf".*(?:{_CUT.pattern})", re.DOTALL)
_VARYING = re.compile(r"\d+|(?<=@)\w+|(?<=©).*")  # a year, a handle or the holder of a copyright
_BRACKETED = re.compile(r"[\[<(][^\[\]<>()]{1,60}[\]>)]\.?")


def _key(passage: str) -> str:
    return _VARYING.sub("#", " ".join(passage.lower().split()))


def digest(key: str) -> str:
    """The rules hold digests, so that a fit can be shared without any document's sentences."""
    return blake2b(key.encode("utf-8", "replace"), digest_size=8).hexdigest()


def _blocks(text: str) -> list[str]:
    """Joined columns each have their own two ends."""
    return text.split("\n\n") if len(text) < 10_000 and text.count("\n\n") < 4 else [text]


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
    """Takes the passages with these digests off both ends of a text, and counts them."""

    def __init__(self, digests: Collection[str]) -> None:
        self._digests = digests
        self._examples: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def __call__(self, text: str) -> str:
        return "\n\n".join([_peel(block, self._goes) for block in _blocks(text)])

    def _goes(self, passage: str, closing: bool) -> bool:
        if (code := digest(_key(passage))) not in self._digests:
            return False
        self._examples.setdefault(code, passage.strip())
        self._counts[code] += 1
        return True

    def notes(self) -> list[str]:
        if not self._counts:
            return []
        shown = ", ".join(
            f"{self._examples[code][:70]!r} {count:,}x" for code, count in self._counts.most_common(8)
        )
        more = ", ..." if len(self._counts) > 8 else ""
        return [f"Dropped as boilerplate (boilerplate=False): {len(self._counts):,} passages ({shown}{more})"]


def _sample(texts: Sequence[str], repair: Callable[[str], str]) -> Iterator[str]:
    size = 0
    for position in random.Random(0).sample(range(len(texts)), min(len(texts), _SAMPLE)):
        size += len(text := texts[position])
        yield repair(text)
        if size > _SAMPLE_CHARACTERS:
            return


def learn(texts: Sequence[str], repair: Callable[[str], str]) -> frozenset[str]:
    """The digests of the boilerplate, found in a sample of the texts."""
    copies = Counter(text for text in _sample(texts, repair) if text.strip())
    blocks = {text: _blocks(text) for text in copies}
    least = max(LEAST_DOCUMENTS, LEAST_SHARE * len(copies))
    return frozenset(map(digest, _placeholders(copies, blocks) | _passages(copies, blocks, least)))


def _placeholders(copies: Counter[str], blocks: dict[str, list[str]]) -> set[str]:
    """Cells that repeat, and are in brackets, a mark of a missing value, or a few words among long texts."""
    cells: Counter[str] = Counter()
    for text, count in copies.items():
        cells.update({_key(block): count for block in blocks[text] if 0 < len(block.strip()) < 80})
    found = {
        key for key, count in cells.items() if count > 1 and (_BRACKETED.fullmatch(key) or key in MISSING)
    }
    if len(copies) >= 20 and median(map(len, copies)) >= 400:
        least = max(LEAST_DOCUMENTS, LEAST_SHARE * copies.total())
        found |= {_key(text) for text, count in copies.items() if count >= least and len(text) <= 40}
    return found


def _passages(copies: Counter[str], blocks: dict[str, list[str]], least: float) -> set[str]:
    """Those that stand at the same end of many different texts, and seldom elsewhere or alone."""
    spread = Counter(key for parts in blocks.values() for key in set(_keys_near_ends(parts)))
    common = {key for key, count in spread.items() if count >= least}
    rests: dict[tuple[str, bool], set[str]] = defaultdict(set)
    beside, alone = Counter[tuple[str, bool]](), Counter[str]()
    for text, parts in blocks.items() if common else ():
        taken: set[tuple[str, bool]] = set()

        def goes(passage: str, closing: bool, taken: set[tuple[str, bool]] = taken) -> bool:
            if (key := _key(passage)) in common:
                taken.add((key, closing))
            return key in common

        if rest := "".join(_peel(block, goes) for block in parts):
            beside.update(taken)
            for place in taken:
                rests[place].add(rest)
        else:
            alone.update({key: copies[text] for key, _ in taken})
    return {
        key
        for (key, closing), count in beside.items()
        if len(rests[key, closing]) >= least
        and count >= 0.6 * spread[key]
        and (alone[key] <= 0.1 * count or "@#" in key)
        # A word or two is more often a heading that names the subject.
        and (
            word_count(key) >= 3
            or "@#" in key
            or "©" in key
            or _BRACKETED.fullmatch(key)
            or count >= len(copies) / 2
        )
    }


def _keys_near_ends(blocks: Iterable[str]) -> Iterator[str]:
    for block in map(str.strip, blocks):
        for part in [block] if len(block) <= 4 * _EDGE else [block[: 2 * _EDGE], block[-2 * _EDGE :]]:
            start = 0
            for stop in [*(cut.end() for cut in _CUT.finditer(part)), len(part)]:
                if start < stop <= start + _EDGE:
                    yield _key(part[start:stop])
                start = stop
