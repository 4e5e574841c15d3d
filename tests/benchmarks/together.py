"""`correlated=` and `outcome=`: the tables of docs/methods/correlations.md and docs/methods/outcomes.md.

python -m tests.benchmarks.together correlations|slopes|prevalence [simulations]
python -m tests.benchmarks.together perplexity|prediction [tool ...]
python -m tests.benchmarks.together times
"""

import sys
import time
import warnings

import numpy as np

import topicframe
from tests.benchmarks import effects_data
from tests.benchmarks.common import header, load, row, timed
from tests.benchmarks.together_data import TOPICS, World
from topicframe import Corpus, datasets
from topicframe.matching import match_topics

RUN = {"threads": 1, "progress": False}
LARGER = [
    World(documents=3000, length=150),
    World(documents=9000, length=8),
    World("kinds", documents=20_000),
    World(documents=20_000),
    World("heavy tails", "skewed", documents=20_000),
    World(documents=20_000, beta=0.3),
    World("dirichlet", documents=3000, length=150, beta=1),
]
SHARES = [*map(World, ("kinds", "dirichlet", "logistic-normal", "heavy tails")), *LARGER]
OUTCOMES = [World("kinds"), World(), World("heavy tails", "skewed"), World(outcome="yes or no"), *LARGER]
OVERLAP = {0.3: ", topics that overlap", 1: ", nearly flat topics"}
PEER_SWEEPS = {"topica": 25, "tomotopy": 200}  # of supervised LDA: topica's default passes, and sweeps


def fitted(corpus, topics, seed, **options):
    fit = topicframe.fit(corpus, "lda", topics=TOPICS, seed=seed, **RUN, **options)
    return fit, match_topics(topics, fit.topic_word)[0]


def covered(rows, truth):
    return np.mean((rows.lower.to_numpy() <= truth) & (truth <= rows.upper.to_numpy()))


def with_error(values):
    return f"{np.mean(values):.3f} ± {np.std(values) / max(len(values) - 1, 1) ** 0.5:.3f}"


def described(world):
    return f"{world.documents:,} of {world.length} tokens", world.law + OVERLAP.get(world.beta, "")


def correlation_errors(fit, order, truth):
    """The first pair's error, the mean size of all the errors, and the coverage."""
    rows, true = fit.table("correlations"), np.argsort(order)
    wanted = truth[true[rows.topic], true[rows.other]]
    errors = rows.estimate.to_numpy() - wanted
    return (
        errors[(true[rows.topic] == 0) & (true[rows.other] == 1)][0],
        abs(errors).mean(),
        covered(rows, wanted),
    )


def correlations(simulations=12):
    header("Texts", "Shares", "First pair", "Its error", "Mean error, all pairs", "Coverage")
    for world in SHARES:
        found = []
        for seed in range(100, 100 + int(simulations)):
            corpus, topics, truth, _ = world.simulate(seed)
            found.append(correlation_errors(*fitted(corpus, topics, seed, correlated=True), truth))
        first, every, coverage = np.transpose(found)
        row(
            *described(world),
            f"{truth[0, 1]:.2f}",
            with_error(first),
            f"{every.mean():.3f}",
            f"{coverage.mean():.0%}",
        )


def slopes(simulations=12):
    header(
        "Texts",
        "Shares",
        "Outcome",
        "Estimate / truth",
        "Coverage",
        "Least squares on LDA",
        "On corrected shares",
        "On draws",
    )
    for world in OUTCOMES:
        found = []
        for seed in range(100, 100 + int(simulations)):
            corpus, topics, _, truth = world.simulate(seed)
            (fit, order), (plain, places) = (
                fitted(corpus, topics, seed, outcome="y"),
                fitted(corpus, topics, seed),
            )
            rows, y = fit.table("outcome").iloc[order], np.array(corpus.metadata["y"], float)
            corrected = plain.table("shares").filter(like="topic_").to_numpy()
            drawn = plain.states[-1].tables["doc_topic"].sample(np.random.default_rng(seed))
            others = [
                np.linalg.lstsq(x[:, places], y, rcond=None)[0] for x in (plain.doc_topic, corrected, drawn)
            ]
            away = truth - truth.mean()
            found.append([covered(rows, truth), *(np.array([rows.estimate, *others]) @ away / (away @ away))])
        coverage, size, *others = np.transpose(found)
        row(
            *described(world),
            world.outcome,
            with_error(size),
            f"{coverage.mean():.0%}",
            *(f"{one.mean():.2f}" for one in others),
        )


def prevalence(simulations=12):
    header("Shares", "Prior", "Prevalence covered", "Effect / truth", "Effects covered")
    worlds = {
        "logistic-normal, topics that overlap": effects_data.World(beta=0.3, law="logistic-normal"),
        "dirichlet": effects_data.World(),
    }
    for name, world in worlds.items():
        for correlated in (False, True):
            found = []
            for seed in range(2000, 2000 + int(simulations)):
                corpus, topics, expected, _ = world.simulate(seed)
                (fit, order), effect = (
                    fitted(corpus, topics, seed, correlated=correlated),
                    expected[1] - expected[0],
                )
                levels = fit.table("prevalence", by="x").query("x == 'treated'").iloc[order]
                effects = fit.table("effects", of="x").iloc[order]
                size = (effects.estimate.to_numpy() / effect)[:2].mean()
                found.append([covered(levels, expected[1]), size, covered(effects, effect)])
            level, size, coverage = np.transpose(found)
            row(
                name,
                "correlated" if correlated else "plain",
                f"{level.mean():.0%}",
                with_error(size),
                f"{coverage.mean():.0%}",
            )


def completing(tool, train, topics):
    """A function from token lists to their shares, with the tool's topics and its vocabulary."""
    if tool == "topica":
        import topica

        (model := topica.CTM(topics, seed=0)).fit(train.tokens(), num_threads=1, progress=False)
        return model.transform, model.topic_word, model.vocabulary
    if tool == "tomotopy":
        import tomotopy

        model = tomotopy.CTModel(k=topics, seed=0)
        for tokens in train.tokens():
            model.add_doc(tokens)
        model.train(100, workers=1)
        table = np.array([model.get_topic_word_dist(k) for k in range(topics)])
        return (
            lambda texts: np.array(model.infer(list(map(model.make_doc, texts)), 20, workers=1)[0]),
            table,
            list(model.used_vocabs),
        )
    fit = topicframe.fit(train, "lda", topics=topics, correlated=tool == "correlated", **RUN)
    return lambda texts: fit.transform(texts, threads=1), fit.topic_word, fit.vocabulary


def perplexity(*tools):
    """Half of each test document predicts the other half, from each tool's point estimates."""
    header("Corpus", "Topics", "Tool", "Perplexity", "CPU seconds")
    news = load("20newsgroups")
    for name, corpus in (
        ("20 Newsgroups, a quarter", news.take(np.arange(0, len(news), 4))),
        ("AP", load("ap")),
    ):
        rng, is_test = np.random.default_rng(0), np.arange(len(corpus)) % 10 == 0
        train = Corpus.from_tokens(corpus.take(~is_test).tokens())
        tests = [
            list(rng.permutation(t))
            for t in corpus.take(is_test).reindex(train.vocabulary).tokens()
            if len(t) > 1
        ]
        for tool in tools or ("plain", "correlated", "topica", "tomotopy"):
            start = time.process_time()
            transform, table, vocabulary = completing(tool, train, 50)
            seconds, places = time.process_time() - start, {word: at for at, word in enumerate(vocabulary)}
            shares = transform([[str(word) for word in tokens[::2]] for tokens in tests])
            chances = [
                one @ table[:, [places[w] for w in tokens[1::2]]]
                for one, tokens in zip(shares, tests, strict=True)
            ]
            row(name, 50, tool, f"{np.exp(-np.log(np.concatenate(chances)).mean()):,.0f}", f"{seconds:.1f}")


def predicting(tool, train, test, topics):
    y = np.array(train.metadata["y"], float)
    if tool == "outcome":
        return topicframe.fit(train, "lda", topics=topics, outcome="y", **RUN).predict(test, threads=1)
    if tool == "regression":
        fit = topicframe.fit(train, "lda", topics=topics, **RUN)
        return fit.transform(test, threads=1) @ np.linalg.lstsq(fit.doc_topic, y, rcond=None)[0]
    standard = (y - y.mean()) / y.std()
    if tool == "topica":
        import topica

        model = topica.SupervisedLDA(topics, seed=0)
        model.fit(train.tokens(), standard, iters=PEER_SWEEPS[tool], num_threads=1, progress=False)
        return y.mean() + y.std() * np.asarray(model.predict(test.tokens()))
    import tomotopy

    model = tomotopy.SLDAModel(k=topics, vars="l", seed=0)
    for tokens, value in zip(train.tokens(), standard, strict=True):
        model.add_doc(tokens, y=[value])
    model.train(PEER_SWEEPS[tool], workers=1)
    model.infer(documents := list(map(model.make_doc, test.tokens())), workers=1)
    return y.mean() + y.std() * np.ravel([model.estimate(document) for document in documents])


def prediction(*tools):
    header("Outcome", "Topics", "Tool", "R² on held-out texts", "CPU seconds")
    frame = datasets.state_of_the_union()
    speeches = Corpus.from_texts(frame["text"].tolist(), metadata={"y": frame["year"].tolist()})
    for name, corpus, topics in (
        ("Simulated", World(documents=3000).simulate(0)[0], TOPICS),
        ("Year of a paragraph", speeches, 20),
    ):
        is_test = np.arange(len(corpus)) % 4 == 0
        train, test = (
            corpus.take(~is_test & (corpus.lengths > 0)),
            corpus.take(is_test & (corpus.lengths > 2)),
        )
        y = np.array(test.metadata["y"], float)
        for tool in tools or ("outcome", "regression", "topica", "tomotopy"):
            start = time.process_time()
            errors = predicting(tool, train, test, topics) - y
            row(
                name,
                topics,
                tool,
                f"{1 - np.mean(errors**2) / y.var():.3f}",
                f"{time.process_time() - start:.1f}",
            )


def times():
    header("Corpus", "Topics", "Option", "Sweeps", "Seconds", "Against plain LDA")
    for name, topics in (("ap", 50), ("20newsgroups", 20), ("20newsgroups", 50)):
        corpus, plain = load(name), None
        corpus = corpus.labelled(metadata={"y": np.log(corpus.lengths).tolist()})
        for options in ({}, {"correlated": True}, {"outcome": "y"}):
            topicframe.fit(
                corpus.take(slice(100)), "lda", topics=topics, iterations=150, **RUN, **options
            )  # compiles
            seconds, fit = timed(lambda: topicframe.fit(corpus, "lda", topics=topics, **RUN, **options))  # noqa: B023
            plain = plain or seconds
            row(
                name,
                topics,
                next(iter(options), "none"),
                fit.iterations,
                f"{seconds:.1f}",
                f"{seconds / plain:.2f}",
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    studies = {f.__name__: f for f in (correlations, slopes, prevalence, perplexity, prediction, times)}
    studies[sys.argv[1] if sys.argv[1:] else "times"](*sys.argv[2:])
