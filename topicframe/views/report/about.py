"""What the report says about the fit itself: diagnostics, trace and settings."""

from numbers import Real

import numpy as np

from topicframe.analysis import naming
from topicframe.analysis.diagnosis import diagnose
from topicframe.analysis.stability import stability_of
from topicframe.base.options import values
from topicframe.contracts.registry import plugins
from topicframe.results.merging import finest
from topicframe.results.record import Record, documents_withheld, listed_words, setup_of
from topicframe.state import Dirichlet
from topicframe.views.methods import PLAIN_NAME
from topicframe.views.report.compact import Json
from topicframe.views.report.privacy import Reported

HEADLINES = {"unknown": "Not diagnosed", "too short": "Run too short to diagnose"}
TRACE_POINTS, TRACE_CHAINS = 300, 16  # more could not be told apart in the drawing


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def size(fit: Record) -> str:
    used, unit = int(np.count_nonzero(~fit.unused)), naming.unit(fit)
    return plural(used, unit) + f" in use, of {fit.model.topics:,}" * (used < fit.model.topics)


def subtitle(fit: Record) -> str:
    corpus, model = fit.corpus, plugins().model_name(finest(fit).model)
    parts = f" split into {len(corpus):,} passages" if corpus.whole_count < len(corpus) else ""
    source = f"{plural(corpus.whole_count, 'document')}{parts}, {plural(len(corpus.words), 'token')}"
    return f"{source if len(corpus) else 'No documents'}. Model {model}, method {fit.method.name}"


def checks(fit: Reported, saved_as: str) -> Json:
    """The diagnosis, with `topics` holding a remark on the stability of each."""
    topics = [_stability(fit, topic) for topic in range(fit.model.topics)]
    diagnosis = diagnose(fit, path=saved_as)
    found = diagnosis.to_dict()
    return {
        **{part: found[part] for part in ("summary", "advice", "quantities")},
        "converged": diagnosis.longer_run.changes is False and diagnosis.status != "chains disagree",
        "findings": diagnosis.answers + diagnosis.findings,
        "headline": HEADLINES.get(found["status"], found["status"].capitalize()),
        "topics": topics,
        "trust": _trust(fit),
        "longer_run": "A longer run may change the figures." if diagnosis.longer_run.changes else None,
        "intervals": _about_intervals(fit),
    }


def _trust(fit: Record) -> str:
    unit, stability = naming.unit(fit), stability_of(fit)
    if not stability.known:
        return f"Whether another run would find these {unit}s is not known."
    stable, unstable = int(stability.stable.sum()), int(stability.unstable.sum())
    text = f"Stable {unit}s, which independent runs found again: {stable:,} of {stable + unstable:,}."
    return text + f" Rest no conclusion on an unstable {unit} alone." * bool(unstable)


def _stability(fit: Reported, topic: int) -> Json | None:
    stability = stability_of(fit)
    if fit.withheld[topic] or not (stability.stable[topic] or stability.unstable[topic]):
        return None
    partners, instead = stability.partners(topic), stability.instead(topic, fit.vocabulary, listed_words(fit))
    text = f"{stability.marks[topic].capitalize()}: found by {stability.found[topic]} of {stability.source}"
    if partners and stability.unstable[topic]:
        text += f". Stable together with {', '.join(map(str, partners))}"
    if instead:
        text += f". In other runs: {'; '.join(instead)}"
    return {"stable": bool(stability.stable[topic]), "text": text, "together": partners, "instead": instead}


def _about_intervals(fit: Record) -> str:
    if len(fit.states) == 1 and not isinstance(fit.states[0].tables["topic_word"], Dirichlet):
        return "This fit is a single estimate, with no intervals."
    if setup_of(fit).is_sampler:
        return "Lines are 95% posterior intervals within one chain."
    return "Lines are 95% intervals of an approximation, which tend to be too narrow."


def trace(fit: Record) -> Json | None:
    """The objective as lines in a drawing of 640 x 220. The steep start would flatten them, so it goes."""
    paths = []
    best_first = sorted(range(len(fit.chains)), key=lambda number: number != fit.best_chain)
    for number in best_first[:TRACE_CHAINS]:
        rows = fit.chains[number].trace
        path = np.array([(row["iteration"], row[fit.method.objective]) for row in rows], float).reshape(-1, 2)
        path = path[np.isfinite(path[:, 1]) & (path[:, 0] >= fit.iterations / 10)]
        paths.append(path[np.linspace(0, len(path) - 1, min(len(path), TRACE_POINTS)).astype(int)])
    if len(paths[0]) < 2:
        return None
    every = np.concatenate(paths)
    low, high = every.min(axis=0), every.max(axis=0)
    # The lines run from x = 90 to 630, and from y = 195 up to 10, which leaves margins for the labels.
    scale = np.array([540, -185]) / np.where(high > low, high - low, 1)
    digits = 0 if high[1] - low[1] >= 10 else 3
    return {
        "name": fit.method.objective.replace("_", " ").capitalize().replace("Elbo", "ELBO"),
        "lines": [
            " ".join(f"{x:.1f},{y:.1f}" for x, y in (path - low) * scale + [90, 195]) for path in paths
        ],
        "levels": [(195, f"{low[1]:,.{digits}f}"), (10, f"{high[1]:,.{digits}f}")],
        "ticks": [(90, f"{low[0]:,.0f}"), (630, f"{high[0]:,.0f}")],
    }


def settings(fit: Record) -> dict[str, dict[str, str]]:
    """Tables of names and values. The corpus's notes stay out: they quote file names and dropped words."""
    shown, fit = fit, finest(fit)  # a merged fit's plain model has none of the options that were fitted
    corpus, setup = fit.corpus, setup_of(fit)
    model = {"model": plugins().model_name(fit.model), **_shown(values(fit.model))}
    if fit is not shown:
        model["merged into"] = f"{shown.model.topics:,}"
    model.pop("encodings", None)  # learnt from the corpus, and no choice of the user's
    for name in fit.model.idle_options():
        model.pop(name.replace("_", " "), None)
    priors = {} if documents_withheld(fit) else setup.priors  # a model may need documents to give them
    for name, prior in priors.items():
        model[name] = f"{f'learnt, {prior.learn}' if prior.learn else 'fixed'}: {_range(fit.priors[name])}"
    model["unused topics"] = f"{np.count_nonzero(fit.unused):,}"
    run = {"method": fit.method.name, "iterations": fit.iterations, "chains": len(fit.chains)}
    if setup.is_sampler:
        run |= {"warmup": setup.schedule.warmup, "draws": len(fit.states)}
    else:
        run |= {"tolerance": setup.schedule.tolerance}
    run |= {"seed": fit.settings.seed, **values(setup.options)}
    text: Json = {
        "documents": corpus.whole_count,
        "passages": len(corpus) if corpus.whole_count < len(corpus) else None,
        "empty documents": np.count_nonzero(np.bincount(corpus.wholes, corpus.lengths) == 0),
        "tokens": len(corpus.words),
        "words": len(corpus.vocabulary),
        "authors": len(corpus.author_names) or None,
    }
    if corpus.rules is not None:
        rules = corpus.rules.to_json()
        text |= rules | {name: len(part) or None for name, part in rules.items() if isinstance(part, list)}
    return {"Model": model, "Run": _shown(run) if fit.method.kernel else {}, "Corpus": _shown(text)}


def _shown(values: Json) -> dict[str, str]:
    def text(name: str, value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, Real):
            return str(value) if name == "seed" else f"{value:,}"
        return value if isinstance(value, str) and PLAIN_NAME.fullmatch(value) else "given"

    return {name.replace("_", " "): text(name, value) for name, value in values.items() if value is not None}


def _range(prior: np.ndarray) -> str:
    low, high = prior.min(), prior.max()
    return f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}, sum {prior.sum():.3g}"
