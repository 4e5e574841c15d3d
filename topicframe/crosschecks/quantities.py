"""What is compared: functions of the parameters that ignore which topic has which number."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from topicframe.contracts.likelihood import HIDDEN
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.state import Dirichlet, State, dirichlet

Arrays = dict[str, np.ndarray]


def dirichlet_names(state: State) -> set[str]:
    return {name for name, table in state.tables.items() if isinstance(table, Dirichlet)}


def _shapes(states: Sequence[State], name: str) -> np.ndarray:
    return np.array(
        [table.shapes() for state in states if isinstance(table := state.tables[name], Dirichlet)]
    )


def conditional_means(states: Sequence[State], names: Collection[str]) -> Arrays:
    """States x rows x columns for these Dirichlet tables: the counts, without the noise of a draw."""
    shapes = {name: _shapes(states, name) for name in sorted(names)}
    return {name: values / values.sum(axis=-1, keepdims=True) for name, values in shapes.items()}


def parameter_draws(
    states: Sequence[State], model: Model, corpus: Corpus, rng: np.random.Generator, points: bool = True
) -> Arrays:
    """A real draw from each state. Without `points`, Point tables are summaries and are left out."""
    random = dirichlet_names(states[0])
    draws = {
        name: dirichlet(rng, _shapes(states, name))
        if name in random
        else np.array([state.tables[name].mean() for state in states])
        for name in states[0].tables
        if (points or name in random) and not name.startswith(HIDDEN)
    }
    if type(model).doc_topic is not Model.doc_topic:
        given = ({name: values[i] for name, values in draws.items()} for i in range(len(states)))
        draws["doc_topic"] = np.array([model.doc_topic(parameters, corpus) for parameters in given])
    return draws


def quantities(tables: Mapping[str, np.ndarray], model: Model, corpus: Corpus) -> Arrays:
    """Draws x cells under each name. A summary, which adds up many small errors, has one cell."""
    tables = {name: values for name, values in tables.items() if _holds_distributions(values)}
    found: Arrays = {}
    for name, values in tables.items():
        found[f"{name} concentration"] = np.square(values).sum(axis=2).mean(axis=1)
        found[f"{name} evenness"] = np.sqrt(values).sum(axis=2).mean(axis=1)
    topics = tables.get("topic_word")
    if topics is not None:
        found["topic overlap"] = np.square(topics.mean(axis=1)).sum(axis=1)
        found["word pairs"] = _pairs(topics.transpose(0, 2, 1))
    for name, values in tables.items():
        if name == "topic_word" or model.dims.get(name, ("",))[-1] != "topic":
            continue
        if values.shape[1] > 1:
            found[f"{name} balance"] = np.square(values.mean(axis=1)).sum(axis=1)
            found[f"{name} pairs"] = _pairs(values)
        if topics is not None:
            words = found[f"{name} @ topic_word"] = values @ topics
            if name == "doc_topic":
                seen = np.maximum(words[:, corpus.token_documents, corpus.words], np.finfo(float).tiny)
                found["log predictive"] = np.log(seen).sum(axis=1)
    return {name: values.reshape(len(values), -1) for name, values in found.items()}


def _holds_distributions(values: np.ndarray) -> bool:
    return values.ndim == 3 and values.size > 0 and values.min() >= 0 and np.allclose(values.sum(axis=2), 1)


def _pairs(rows: np.ndarray) -> np.ndarray:
    """How much each pair of rows, over topics, has in common."""
    first, second = np.triu_indices(rows.shape[1])
    return (rows @ rows.transpose(0, 2, 1))[:, first, second]
