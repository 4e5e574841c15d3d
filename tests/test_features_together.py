"""Features that each work alone, tried in pairs."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import topicframe
from tests.plugins.models.test_together import CORPUS, NEW, RUN, SHORT, WORTH, order
from topicframe import Corpus, InputError
from topicframe.cli import main
from topicframe.compute import dirichlet_mixture
from topicframe.views.report import about

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def rated():
    options = {"outcome": "stars", "prevalence": "shop + price", "iterations": 60}
    return topicframe.fit(CORPUS, topics=4, **options, **RUN)


def test_an_outcome_with_covariates_draws_kinds_from_real_tokens_alone(monkeypatch):
    """A million imagined tokens for each document made a sweep take seconds."""
    draw_each, most = dirichlet_mixture._draw_each, []

    def watched(offsets, topics, counts, *rest):
        most.append(counts.max())
        assert most[-1] <= CORPUS.lengths.max()
        draw_each(offsets, topics, counts, *rest)

    monkeypatch.setattr(dirichlet_mixture, "_draw_each", watched)
    topicframe.fit(CORPUS, topics=4, outcome="again", prevalence="shop", **SHORT)
    assert most


def test_an_outcome_with_covariates_finds_its_slopes(rated):
    assert rated.table("outcome").estimate[order(rated)].tolist() == pytest.approx(WORTH, abs=0.8)


def test_merging_does_not_make_a_circular_effect_allowed(rated):
    with pytest.raises(InputError, match="circular"):
        rated.merged(3).table("effects", of="stars")
    with pytest.warns(UserWarning, match="by construction"):
        rated.merged(3).table("prevalence", by="stars")


def test_a_merged_fit_adjusts_for_the_formula_that_was_fitted(rated):
    merged = rated.merged(3)
    by_default, adjusted, alone = (
        merged.table("effects", of="shop", given=given).estimate.tolist() for given in (None, "price", "")
    )
    assert by_default == pytest.approx(adjusted)
    assert by_default != pytest.approx(alone)


def test_a_merged_fits_report_lists_the_options_that_were_fitted(rated):
    listed = about.settings(rated.merged(3))["Model"]
    assert listed == about.settings(rated)["Model"] | {"merged into": "3"}


def test_columns_added_to_a_merged_fit_stay(rated):
    fit = rated.merged(3).with_metadata({"wave": [1, 2] * 200}, id="none")
    for later in (fit.merged(2), fit.resume(4, **RUN), fit.update(NEW, iterations=4, **RUN)):
        assert list(later.corpus.metadata["wave"][:400]) == [1, 2] * 200


def test_an_outcome_with_content_is_refused_where_no_sampler_serves_it():
    with pytest.raises(InputError, match="'dmm'"):
        topicframe.fit(CORPUS, topics=4, outcome="stars", content="shop", **SHORT)
    mixture = topicframe.fit(CORPUS, "dmm", topics=4, outcome="stars", content="shop", **SHORT)
    assert np.isfinite(mixture.predict(NEW, threads=1)).all()


def grouped(count, seed):
    """Three groups, each with two shades of wording."""
    rng = np.random.default_rng(seed)
    groups, shades = rng.integers(3, size=count), rng.integers(2, size=count)
    tokens = [
        [f"{g}_{rng.integers(12)}" if rng.random() < 0.7 else f"{g}_{s}_{rng.integers(4)}" for _ in range(8)]
        for g, s in zip(groups, shades, strict=True)
    ]
    vectors = np.eye(6)[groups] * 4 + np.eye(6)[3 + groups] * shades[:, None] + rng.normal(0, 0.3, (count, 6))
    return Corpus.from_tokens(tokens, metadata={"score": rng.normal(groups).tolist()}), vectors


def test_an_update_with_room_to_spare_leaves_the_old_groups_whole():
    (old, vectors), (new, new_vectors) = grouped(450, 0), grouped(150, 1)
    fit = topicframe.fit(old, topics=3, embeddings=vectors, outcome="score", **RUN)
    updated = fit.update(new, embeddings=new_vectors, topics=4, **RUN)
    assert np.mean(updated.doc_topic[:450].argmax(axis=1) == fit.doc_topic.argmax(axis=1)) > 0.98
    assert updated.table("outcome").estimate.isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize("plot", ["effects", "prevalence"])
def test_a_variational_fits_plots_carry_its_warning(plot, rated):
    asked = {"of" if plot == "effects" else "by": "shop"}
    variational = topicframe.fit(CORPUS, topics=4, method="cavi", **RUN)
    assert "variational" in variational.plot(plot, **asked).get_supxlabel()
    assert "variational" not in rated.plot(plot, **asked).get_supxlabel()


def test_a_fit_that_cannot_be_shared_costs_no_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"text": ["cat dog horse", "tax bank debt"] * 15, "sold": [1] * 2 + [0] * 28})
    frame.to_csv("many.csv", index=False)
    frame[:8].to_csv("few.csv", index=False)
    flags = ["--text", "text", "--topics", "2", "--iterations", "20", "--threads", "1", "--no-documents"]

    early = CliRunner().invoke(main, ["fit", "few.csv", *flags, "--out", "few.nc"])
    assert early.exit_code and "No word" in early.output and not list(tmp_path.glob("*.nc"))

    late = CliRunner().invoke(main, ["fit", "many.csv", *flags, "--outcome", "sold", "--out", "many.nc"])
    assert late.exit_code and "many.checkpoint.nc" in late.output and not (tmp_path / "many.nc").exists()
    assert len(topicframe.load("many.checkpoint.nc").corpus) == 30
