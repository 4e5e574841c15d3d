"""What is compared: functions of the parameters that ignore which topic has which number."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from topicframe.contracts.likelihood import HIDDEN, SHAREABLE, Likelihood
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.errors import PluginError
from topicframe.nested import Nested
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
        if points or name in random
    }
    for name in draws:
        tables: list[object] = [state.tables[name] for state in states]
        if nested := [table for table in tables if isinstance(table, Nested)]:
            pairs = zip(nested, draws[nested[0].root], strict=True)
            draws[name] = np.array([table.around(root, rng) for table, root in pairs])
    if type(model).doc_topic is not Model.doc_topic:
        given = ({name: values[i] for name, values in draws.items()} for i in range(len(states)))
        draws["doc_topic"] = np.array([model.doc_topic(parameters, corpus) for parameters in given])
    return {name: values for name, values in draws.items() if not name.startswith(HIDDEN)}


def quantities(tables: Mapping[str, np.ndarray], likelihood: Likelihood, cells: bool = True) -> Arrays:
    """Draws x cells under each name. A summary, which adds up many small errors, has one cell."""
    model, found = likelihood.model, dict[str, np.ndarray]()
    rows = {name: values for name, values in tables.items() if _holds_distributions(values)}
    for name, values in rows.items():
        found[f"{name} concentration"] = np.square(values).sum(axis=2).mean(axis=1)
        found[f"{name} evenness"] = np.sqrt(values).sum(axis=2).mean(axis=1)
    topics = rows.get("topic_word")
    if topics is not None:
        found["topic overlap"] = np.square(topics.mean(axis=1)).sum(axis=1)
        if cells:
            found["word pairs"] = _pairs(topics.transpose(0, 2, 1))
        found |= _log_predictive(tables, likelihood) if "doc_topic" in rows else {}
    of_model = model.own_parameters(tables)
    for name, values in tables.items():
        axes = model.dims.get(name, ("",))
        if name in rows and axes[-1] == "topic" and values.shape[1] > 1:
            found[f"{name} balance"] = np.square(values.mean(axis=1)).sum(axis=1)
            if cells:
                found[f"{name} pairs"] = _pairs(values)
        if name in of_model and name not in rows:
            flat = values.reshape(len(values), -1)
            found[f"{name} mean"], found[f"{name} size"] = flat.mean(axis=1), np.abs(flat).mean(axis=1)
        if cells and (name in of_model or (name in rows and axes[-1] == "topic")):
            if "topic" not in axes:
                found[name] = values
            elif topics is not None:
                found[f"{name} @ topic_word"] = _by_word(values, axes, topics)
    return {name: values.reshape(len(values), -1) for name, values in found.items()}


def _by_word(values: np.ndarray, axes: tuple[str, ...], topics: np.ndarray) -> np.ndarray:
    """Each axis of topics becomes one of words, since a topic is known by its words and not its number."""
    for place in (place for place, axis in enumerate(axes, 1) if axis == "topic"):
        values = np.moveaxis(np.einsum("s...k,skw->s...w", np.moveaxis(values, place, -1), topics), -1, place)
    return values


def _log_predictive(tables: Mapping[str, np.ndarray], likelihood: Likelihood) -> Arrays:
    """Of the corpus's own tokens, where the likelihood is known without compiling anything."""
    corpus, topics = likelihood.corpus, tables["topic_word"]
    if likelihood.is_plain:
        seen = (tables["doc_topic"] @ topics)[:, corpus.token_documents, corpus.words]
    elif hasattr(likelihood.model, "word_mixture") or likelihood.model.share_owner is not None:
        draws = ({name: values[i] for name, values in tables.items()} for i in range(len(topics)))
        try:
            seen = np.array([likelihood.given(draw, {}).of_tokens(corpus) for draw in draws])
        except PluginError:  # it reads a table that these draws lack
            return {}
    else:
        return {}
    return {"log predictive": np.log(np.maximum(seen, np.finfo(float).tiny)).sum(axis=1)}


def not_compared(model: Model, compared: Collection[str], *states: State) -> list[str]:
    """The model's own parameters, and the variables outside its `dims`, that are not among these."""
    of_model = model.own_parameters(dict.fromkeys(model.dims, np.ones(1)))
    hidden = [name for state in states for name in state.tables if name.startswith(HIDDEN)]
    others = [name.removeprefix(SHAREABLE).removeprefix(HIDDEN) for name in hidden]
    return list(dict.fromkeys(name for name in of_model + others if name not in compared))


def _holds_distributions(values: np.ndarray) -> bool:
    return values.ndim == 3 and values.size > 0 and values.min() >= 0 and np.allclose(values.sum(axis=2), 1)


def _pairs(rows: np.ndarray) -> np.ndarray:
    """How much each pair of rows, over topics, has in common."""
    first, second = np.triu_indices(rows.shape[1])
    return (rows @ rows.transpose(0, 2, 1))[:, first, second]
