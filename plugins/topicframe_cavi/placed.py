"""A shard that lives wherever the workers keep it, so that a cluster can spread the E-step."""

from operator import attrgetter, methodcaller

import numpy as np

from topicframe.plugin import Workers
from topicframe_cavi.shards import Outcome, Plan, Shard


class PlacedShard(Shard):
    """Keeps here only what `dispatch` needs. The words and the state stay with the shard."""

    def __init__(self, workers: Workers, shard: Shard) -> None:
        self.documents, self.lengths, self.vocabulary = shard.documents, shard.lengths, shard.vocabulary
        self.shared_rows, self.reads_logs = shard.shared_rows, shard.reads_logs
        self._placed = workers.place(lambda built: built, shard)

    @property
    def state(self) -> np.ndarray:
        return self._placed.call(attrgetter("state"))

    @state.setter
    def state(self, value: np.ndarray) -> None:
        self._placed.call(lambda shard, saved: np.copyto(shard.state, saved), value)

    def expect(self, weights: np.ndarray, shared: np.ndarray, plan: Plan) -> Outcome:
        return self._placed.call(methodcaller("expect", weights, shared, plan))
