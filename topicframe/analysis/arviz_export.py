"""A Fit as labelled posterior draws in ArviZ's own container."""

import warnings

import numpy as np
import xarray as xr

from topicframe.analysis.arviz_draws import SAMPLE, Export, ExportOptions
from topicframe.analysis.matched_chains import MatchedChain, match_chains
from topicframe.base.options import build
from topicframe.base.quiet import quiet_import
from topicframe.contracts.registry import plugins
from topicframe.results.record import Record, need_documents, setup_of
from topicframe.version import __version__

__all__ = ["SAMPLE", "container", "to_arviz"]


def to_arviz(fit: Record, **options: object) -> xr.DataTree:
    """Labelled posterior draws in ArviZ's own container: a DataTree, or an InferenceData before ArviZ 1."""
    need_documents(fit, "Exporting to ArviZ")
    (asked,) = build(options, ExportOptions)
    export = Export(fit, asked)
    chains = match_chains(fit)
    _warn(fit, chains, asked.match)
    groups = export.draws(chains) | _statistics(fit, chains, export.count(chains[0].states))
    groups |= export.data(chains) | export.prior(len(chains) * export.count(chains[0].states))
    if asked.log_likelihood and not setup_of(fit).is_sampler:
        groups["in_sample_log_likelihood"] = groups.pop("log_likelihood")
        warnings.warn(
            "Leave-one-out does not hold for an optimiser's approximation, so its log-likelihood is in"
            " the group in_sample_log_likelihood, which az.loo ignores. Compare fits with evaluate.",
            stacklevel=3,
        )
    attrs = {
        "inference_library": "topicframe", "inference_library_version": __version__,
        "model": plugins().model_name(fit.model), "method": fit.method.name, "best_chain": fit.best_chain,
    }  # fmt: skip
    tree = xr.DataTree.from_dict({name: group.assign_attrs(attrs) for name, group in groups.items()})
    tree.attrs = attrs
    return container(tree)


def container(tree: xr.DataTree) -> xr.DataTree:
    """What the installed ArviZ's functions accept."""
    with quiet_import():
        import arviz

        if int(arviz.__version__.partition(".")[0]) >= 1:
            return tree
        groups = {name: node.to_dataset() for name, node in tree.children.items()}
        return arviz.InferenceData(attrs=tree.attrs, **groups)


def _statistics(fit: Record, chains: list[MatchedChain], count: int) -> dict[str, xr.Dataset]:
    """The trace at the draws, and the whole of it, warm-up included."""
    traces, samples = [], []
    for chain in chains:
        rows = fit.chains[chain.number].trace
        columns = {name: ("iteration", [row[name] for row in rows]) for name in rows[0]}
        traces.append(xr.Dataset(columns))
        at_draws = traces[-1].sel(
            iteration=np.repeat([s.iteration for s in chain.states], count // len(chain.states))
        )
        if "diverging" in at_draws:  # a draw also answers for the steps that were skipped before it
            late = traces[-1]["diverging"].where(traces[-1]["iteration"] > setup_of(fit).schedule.warmup, 0)
            so_far = late.cumsum().values[np.searchsorted(late["iteration"], at_draws["iteration"])]
            at_draws["divergences"] = "iteration", np.diff(so_far, prepend=0).astype(np.int64)
            at_draws["diverging"] = at_draws["divergences"]
        samples.append(at_draws.swap_dims(iteration="draw").reset_coords().assign_coords(draw=range(count)))
    numbers = xr.DataArray([chain.number for chain in chains], dims="chain")
    sweeps, stats = (xr.concat(parts, numbers, join="outer") for parts in (traces, samples))
    if setup_of(fit).is_sampler:
        stats["lp"] = stats[fit.method.objective]
    if "diverging" in stats:
        stats["diverging"] = stats["diverging"].astype(bool)
    return {"sample_stats": stats, "sweep_stats": sweeps}


def _warn(fit: Record, chains: list[MatchedChain], matched: bool) -> None:
    if fit.interrupted:
        kept = f"{len(chains[0].states)} states of {len(chains)} of its {len(fit.chains)} chains"
        warnings.warn(f"The run was interrupted, so this holds {kept}. resume finishes it.", stacklevel=4)
    differing = np.flatnonzero(~np.all([chain.same for chain in chains], axis=0) & ~fit.unused)
    if matched and len(differing):
        warnings.warn(
            f"The chains differ on {len(differing)} of {fit.model.topics} topics, and pooling them would blur"
            f" those. See diagnose(), or keep the best one with .sel(chain=[{fit.best_chain}]).",
            stacklevel=4,
        )
