"""A model made of parts as one PyMC model, with the assignments summed out."""

import numpy as np

from topicframe.plugin import Tensor, Values, quiet_import
from topicframe_models.composition import Composition
from topicframe_pymc import observe_groups, observe_words

with quiet_import():
    import pymc as pm
    import pytensor.tensor as pt


def pymc_model(composition: Composition, priors: Values) -> pm.Model:
    model, corpus = composition.model, composition.corpus
    labels = {"topic": range(model.topics), "word": corpus.vocabulary, "document": range(len(corpus))}
    with pm.Model(coords={**labels, **model.coordinates(corpus)}) as built:
        shape = model.topics, len(corpus.vocabulary)
        topic_word = pm.Dirichlet(
            "topic_word", _beta(composition, priors), shape=shape, dims=("topic", "word")
        )
        alpha = np.asarray(priors["alpha"], np.float64)
        weights: tuple[Tensor, Tensor] = _weights(composition) if composition.is_weighted else (None, None)
        if composition.sliced:
            corpus, topic_word = composition.sliced.pymc_words(topic_word)
        shares, logs = composition.shares.pymc_shares(alpha, *weights), _token_logs(composition)
        if composition.mixed:
            _mix(built, alpha * weights[0], *composition.mixed.pymc_rows_and_chances())
        if model.one_topic_per_document:
            logs = [table * corpus.lengths[:, None] for table in logs]
            logs += [part.derived.observe_by_group(part) for part in composition.on_shares]
        else:
            for part in composition.on_shares:
                part.derived.observe(part, shares)
        if logs:  # the largest in each row is taken out, so that the rest cannot all underflow
            total: Tensor = sum(logs[1:], logs[0])
            top = total.max(axis=1, keepdims=True)
            times = 1 if model.one_topic_per_document else corpus.lengths[:, None]
            pm.Potential("largest_likelihoods", (top * times).sum())
            shares = shares * pt.exp(total - top)
        if composition.allowed is not None:
            shares = shares * composition.allowed.rows()
        (observe_groups if model.one_topic_per_document else observe_words)(corpus, shares, topic_word)
    return built


def _mix(built: pm.Model, alpha: Tensor, rows: Tensor, chances: Tensor) -> None:
    """Turn the shares' Dirichlet prior into a mixture of them, with each document's row summed out."""
    shares = built["open_shares" if "open_shares" in built.named_vars else "doc_topic"]

    def density(shapes: Tensor) -> Tensor:
        terms = shapes * pt.log(shares) - pt.gammaln(shapes)
        return terms.sum(axis=-1) + pt.gammaln(shapes.sum(axis=-1))

    mixed = pt.logsumexp(pt.log(chances)[:, None] + density(alpha * rows[:, None]), axis=0)
    pm.Potential("mixture_of_priors", (mixed - density(alpha)).sum())


def _beta(composition: Composition, priors: Values) -> Tensor:
    if not composition.draws_boosts:
        return composition.word_prior(priors).block()
    return priors["beta"] + sum(
        part.pymc_boosts() if part.learnt_kind() == "boosts" else composition.boosts_of(part, {}).toarray()
        for part in composition.boosting
    )


def _weights(composition: Composition) -> tuple[Tensor, np.ndarray]:
    """Owners x topics: the weights with 1 in place of 0, and where they are not 0."""
    shares = composition.shares
    drawn, fixed = 1.0, np.ones((shares.rows, composition.topics))
    allowed = fixed > 0
    for part, weights in zip([*composition.weighing, None], composition.at_start.weights, strict=False):
        rows = shares.pooled(weights).rows()
        allowed &= rows > 0
        if part and part is composition.mixed:
            continue
        if part and part.dims and part.learnt_kind() == "weights":
            drawn = drawn * shares.pymc_pooled(part.pymc_weights())
        else:
            fixed = fixed * rows
    return pm.math.switch(allowed, drawn * fixed, 1.0), allowed


def _token_logs(composition: Composition) -> list[Tensor]:
    return [
        part.pymc_token_likelihoods()
        if part.learnt_kind() == "token_likelihoods"
        else pt.as_tensor(np.maximum(composition.token_logs(part, {}).rows(), np.finfo(np.float32).min))
        for part in composition.on_tokens
    ]
