"""ArviZ's plot of two posteriors over each other."""

import math

import numpy as np
import xarray as xr
from matplotlib import pyplot
from matplotlib.figure import Figure

from topicframe.analysis.arviz_export import SAMPLE, container
from topicframe.base.quiet import quiet_import
from topicframe.checks.result import Crosscheck
from topicframe.errors import InputError

COLUMNS = 3  # panels across, which leaves each room for its title


def overlay(result: Crosscheck) -> Figure:
    with quiet_import():
        import arviz

    # A constant has no density.
    names = [n for n in result.summaries[0] if all(np.std(side[n]) > 1e-9 for side in result.summaries)]
    if not names:
        raise InputError("There is nothing to plot: no summary varies in both posteriors.")
    method, reference = result.names
    # ArviZ lays models side by side, which takes the same number of draws from each.
    draws = min(side[names[0]].size for side in result.summaries)
    posteriors = {}
    for label, side in zip((method, f"{reference} (reference)"), result.summaries, strict=True):
        kept = np.linspace(0, side[names[0]].size - 1, draws).astype(int)
        data = xr.Dataset({name: (SAMPLE, side[name].ravel()[None, kept]) for name in names})
        posteriors[label] = container(xr.DataTree.from_dict({"posterior": data}))
    rows = math.ceil(len(names) / COLUMNS)
    size = 3.8 * COLUMNS, 2.4 * rows + 0.6  # inches, with a line for the verdict
    if hasattr(arviz, "plot_density"):  # ArviZ 0.23
        axes = arviz.plot_density(
            list(posteriors.values()), data_labels=list(posteriors), hdi_prob=0.999, shade=0.1,
            grid=(rows, COLUMNS), figsize=size, textsize=10, backend="matplotlib", show=False,
        )  # fmt: skip
        figure = axes.flat[0].figure
    else:
        hidden = dict.fromkeys(("credible_interval", "point_estimate_text"), False)
        plots = arviz.plot_dist(
            posteriors,
            visuals=hidden,
            col_wrap=COLUMNS,
            backend="matplotlib",
            figure_kwargs={"figsize": size},
        )
        plots.add_legend("model", title="")
        figure = plots.get_viz("figure")
    figure.suptitle(f"{method} against {reference}: {result.verdict}")
    figure.set_layout_engine("constrained")
    pyplot.close(figure)  # the caller owns it, and a notebook shows it once
    return figure
