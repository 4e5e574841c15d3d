"""How the vocabulary is cut into blocks, and a shard's tokens into cells and batches.

Blocks are dealt into groups. A cell is the tokens of one shard whose words lie in one group. A batch
is a few tokens of a cell that share no block and no owner (document or author), and so no count.
"""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe.jit import compiled
from topicframe.plugin import ragged
from topicframe.simd import inlined

# `python -m tests.benchmarks lda` measures these four.
GROUP = 8  # the most blocks in a group, and so tokens in a batch. A processor overlaps no more of them
NARROW_FROM = 200  # topics, from which a group has half as many, so that its rows stay in the nearest cache
SMALLEST_CELL = 16_000  # fewer tokens do not repay handing them to a thread
LOOK_AHEAD = 32  # a word's tokens that are tried for one whose owners are free, which bounds a batch's cost
MOST_DEALT = 5_000  # words that are dealt by weight, one at a time. Rarer ones are too light to matter

TOKEN = np.dtype(
    [
        ("word", np.uint32),  # counted from the first row of its group
        ("document", np.uint32),  # counted from the start of its shard
        ("topic", np.uint16),
        ("block", np.uint8),  # counted from the first block of its group
        ("batch", np.uint8),  # on a batch's first token, the number of tokens in the batch
    ],
    align=True,
)


Token = Any  # one record of that type, whose fields are attributes inside compiled code


@inlined
def parts(token: Token) -> tuple[int, int, int, int]:
    """A token's word, document, block and topic. Read at once, they need not be read again after a write."""
    return token.word, token.document, token.block, token.topic


def group_size(topics: int) -> int:
    return GROUP if topics < NARROW_FROM else GROUP // 2


def default_blocks(tokens: int, size: int) -> int:
    """One block for a tiny corpus, else a group for each of as many shards as it can keep busy."""
    if tokens < SMALLEST_CELL:
        return 1
    # A sweep of fewer than eight such cells is over before a second thread has paid for its waking.
    return size if tokens < 8 * SMALLEST_CELL else size * ragged.shard_count(tokens, SMALLEST_CELL)


@dataclass(frozen=True, eq=False)
class Layout:
    """The vocabulary in rows: block after block, the commonest words of a block first."""

    words: np.ndarray  # the word in each row
    rows: np.ndarray  # the row of each word
    block_starts: np.ndarray  # the first row of each block, then the number of rows
    group_starts: np.ndarray  # the first block of each group, then the number of blocks

    @classmethod
    def balanced(cls, frequencies: np.ndarray, blocks: int, size: int) -> "Layout":
        """Blocks with about equal numbers of tokens and of words, in groups of at most `size`."""
        blocks = min(blocks, int(np.count_nonzero(frequencies)))
        groups = -(-blocks // size)
        group_starts = np.arange(groups + 1) * blocks // groups
        commonest = np.argsort(-frequencies, kind="stable")
        block = _deal(frequencies[commonest], blocks, groups)
        words = commonest[np.argsort(block, kind="stable")]
        block_starts = np.append(0, np.cumsum(np.bincount(block)))
        return cls(words, np.argsort(words).astype(np.int32), block_starts, group_starts)

    @property
    def groups(self) -> int:
        return len(self.group_starts) - 1

    def cells(
        self, words: np.ndarray, offsets: np.ndarray, owners: np.ndarray, owner_offsets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A shard's tokens in sampling order, their positions in `words`, and where each cell starts.

        Document d has the owners `owners[owner_offsets[d]:owner_offsets[d + 1]]`.
        """
        tokens, positions = np.zeros(len(words), TOKEN), np.zeros(len(words), np.uint32)
        rows, cell_starts = self.rows[words], np.zeros(self.groups + 1, np.int64)
        row_starts = np.append(0, np.bincount(rows, minlength=len(self.words)).cumsum())
        queue, bounds = np.zeros((len(rows), 3), np.int32), row_starts[self.block_starts]
        _queue(rows, offsets, row_starts, queue)
        owning = owners, owner_offsets, np.full(owners.max(initial=0) + 1, -1)
        starts = self.block_starts, self.group_starts
        _batch(queue, bounds[:-1].copy(), bounds[1:], *owning, *starts, tokens, positions, cell_starts)
        return tokens, positions, cell_starts


def _deal(frequencies: np.ndarray, blocks: int, groups: int) -> np.ndarray:
    """The block of each word, commonest first: the lightest block so far, then round in turn.

    The rare words go round so that every block has many. A word alone in its block would have its
    probabilities drawn, not integrated out, and would be slow to enter a new topic.
    """
    block_of = np.arange(len(frequencies)) % blocks
    # Ties go to each group in turn, so that the heaviest words land in different groups.
    turns = np.argsort(
        np.arange(blocks) - np.arange(blocks) * groups // blocks * blocks / groups, kind="stable"
    )
    lightest = [(0, turn, block) for turn, block in enumerate(turns.tolist())]
    for word, frequency in enumerate(
        frequencies[: max(blocks, min(len(frequencies) // 2, MOST_DEALT))].tolist()
    ):
        load, turn, block_of[word] = lightest[0]
        heapq.heapreplace(lightest, (load + frequency, turn, block_of[word]))
    return block_of


@compiled(_nrt=False)
def _queue(rows: np.ndarray, offsets: np.ndarray, row_starts: np.ndarray, queue: np.ndarray) -> None:
    """Each token's row, document and position, row by row. Uses up `row_starts`."""
    for document in range(len(offsets) - 1):
        for position in range(offsets[document], offsets[document + 1]):
            row = rows[position]
            place = row_starts[row]
            queue[place, 0], queue[place, 1], queue[place, 2] = row, document, position
            row_starts[row] += 1


@compiled(_nrt=False)
def _batch(
    queue: np.ndarray, heads: np.ndarray, ends: np.ndarray, owners: np.ndarray, owner_offsets: np.ndarray,
    busy_in: np.ndarray, block_starts: np.ndarray, group_starts: np.ndarray, tokens: np.ndarray,
    positions: np.ndarray, cell_starts: np.ndarray,
) -> None:  # fmt: skip
    """Batch the heads of a group's queues. Block b's runs from `heads[b]` to `ends[b]`."""
    done = 0
    for group in range(len(group_starts) - 1):
        first_block, end_block = group_starts[group], group_starts[group + 1]
        while done < ends[end_block - 1]:
            batch = done
            for block in range(first_block, end_block):
                head, end = heads[block], ends[block]
                for place in range(head, min(head + LOOK_AHEAD, end)):
                    row, document, position = queue[place, 0], queue[place, 1], queue[place, 2]
                    if row == queue[head, 0] and _claim(document, batch, owners, owner_offsets, busy_in):
                        queue[place, 1], queue[place, 2] = queue[head, 1], queue[head, 2]
                        tokens[done].word, tokens[done].document = row - block_starts[first_block], document
                        tokens[done].block, positions[done] = block - first_block, position
                        heads[block] += 1
                        done += 1
                        break
            tokens[batch].batch = done - batch
        cell_starts[group + 1] = done


@inlined
def _claim(
    document: int, batch: int, owners: np.ndarray, owner_offsets: np.ndarray, busy_in: np.ndarray
) -> bool:
    """Mark the document's owners as busy in this batch, unless one of them already is."""
    for owner in range(owner_offsets[document], owner_offsets[document + 1]):
        if busy_in[owners[owner]] == batch:
            return False
    for owner in range(owner_offsets[document], owner_offsets[document + 1]):
        busy_in[owners[owner]] = batch
    return True
