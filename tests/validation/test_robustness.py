import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import topicframe
from tests.validation.planted import EFFECTS, QUIET, answers, fitted, read, theme_of
from topicframe import InputError
from topicframe.cli import main
from topicframe.validation.following import follow, translated


@cache
def survey():
    stems = {"stems": read(forms="stem")}
    return topicframe.robustness(
        fitted(), of="treatment", topics=[4, 8], seeds=1, preparations=stems, **QUIET
    )


def test_a_true_effect_survives_splits_and_stems_and_a_null_one_does_not():
    table, summary = survey().table(), survey().summary()
    assert len(table) == 4 * 5
    for _, rows in table.groupby("topic"):
        (theme,) = set(rows["words"].map(theme_of))
        assert rows["match"].tolist() == ["original", "same", "split", "same", "split"]
        assert rows["estimate"].tolist() == pytest.approx([rows["estimate"].iloc[0]] * 5, abs=0.015)
        # Three standard errors.
        assert rows["estimate"].iloc[0] == pytest.approx(EFFECTS[theme], abs=0.1)
    assert dict(zip(summary["words"].map(theme_of), summary["supporting"], strict=True)) == {
        theme: 4 * bool(effect) for theme, effect in EFFECTS.items()
    }
    assert set(summary["followed"]) == set(summary["refits"]) == {4}


def test_a_row_is_what_the_table_of_effects_gives_for_that_refit():
    row = survey().table().query("topics == 8 and preparation == 'original'").iloc[0]
    other = fitted(topics=8, seed=int(row["seed"]))
    named = other.named({"sum": list(map(int, row["matched"].split(",")))})
    expected = named.table("effects", of="treatment").query("name == 'sum'").iloc[0]
    figures = ["estimate", "lower", "upper"]
    assert row[figures].tolist() == pytest.approx(expected[figures].tolist())


def test_merged_topics_name_their_partners_and_a_theme_is_followed_whole():
    fine = fitted(topics=8)
    themes = [theme_of(", ".join(words)) for words in fine.top_words(3)]
    for topic, found in enumerate(follow(fine, fitted())):
        assert found.how == "merged"
        assert [themes[other] for other in found.merged_with] == [themes[topic]]
    named = fine.named({theme: [k for k in range(8) if themes[k] == theme] for theme in EFFECTS})
    table = topicframe.robustness(named, "treatment", topics=4, seeds=[7], **QUIET).table()
    assert table["name"].tolist() == table["words"].map(theme_of).tolist()
    assert table["match"].tolist() == ["original", "same"] * 4


def test_a_topic_that_a_preparation_removes_is_lost_and_has_no_figure():
    poems = [word for word in fitted().vocabulary if word.startswith("poem")]
    without = [read(extra_stop_words=poems)]
    found = topicframe.robustness(fitted(), "treatment", topics=3, seeds=1, preparations=without, **QUIET)
    rows = found.table().query("preparation == 'preparation 1'")
    lost = rows[rows["match"] == "lost"]
    assert [theme_of(", ".join(fitted().top_words(3)[topic])) for topic in lost["topic"]] == ["poem"]
    assert lost["estimate"].isna().all()
    assert not lost["supports"].any()
    assert len(found.plot().axes) == 4


@pytest.mark.parametrize("change", ["reordered", "split", "respelt"])
def test_topics_are_translated_through_their_documents(change):
    frame, options = answers(), {"split_words": 15} if change == "split" else {}
    if change == "reordered":
        frame = frame.sample(300, random_state=0)
    if change == "respelt":
        frame = frame.assign(text=frame["text"].str[::-1])
    other = topicframe.fit(read(frame, **options), topics=4, iterations=40, **QUIET)
    assert [found.how for found in follow(fitted(), other)] == ["same"] * 4


def test_translating_a_fit_into_its_own_words_gives_its_topics():
    fit = fitted()
    assert np.sqrt(translated(fit, fit.corpus) * fit.topic_word).sum(axis=1).min() > 0.98


@pytest.mark.parametrize(
    "options", [{"model": "dmm"}, {"prevalence": "treatment"}, {"method": "cvb0"}, {"chains": 2}], ids=str
)
def test_other_models_are_refitted_alike_after_loading(options, tmp_path):
    fitted(**options).save(tmp_path / "run.nc")
    fit = topicframe.load(tmp_path / "run.nc")
    found = topicframe.robustness(
        fit, "treatment", topics=4, seeds=1, preparations=read(forms="stem"), **QUIET
    )
    assert found.summary()["followed"].tolist() == [2] * 4


def test_any_contrast_of_the_table_of_effects_is_followed():
    fit = topicframe.fit(read(answers().rename(columns={"party": "seed"})), topics=4, iterations=60, **QUIET)
    question = {"of": "treatment", "by": "seed", "level": 0.8}
    found = topicframe.robustness(fit, topics=4, seeds=1, **question, **QUIET)
    summary = found.summary().set_index(["topic", "seed_"]).sort_index()
    expected = fit.table("effects", **question).set_index(["topic", "seed"]).sort_index()
    figures = ["estimate", "lower", "upper", "p_adjusted"]
    np.testing.assert_allclose(summary[figures], expected[figures])
    np.testing.assert_allclose(summary["lowest"], summary["estimate"], atol=0.01)
    assert "topics: 4; seeds: 1" in found.methods()
    assert len(topicframe.robustness(fit, "treatment:seed", topics=4, seeds=1, **QUIET).table()) == 8


def test_a_merged_fit_is_followed_by_its_merged_topics():
    found = topicframe.robustness(fitted(topics=8).merged(4), "treatment", topics=4, seeds=1, **QUIET)
    assert found.table()["match"].tolist() == ["original", "same"] * 4


def test_the_plot_has_a_line_for_each_run():
    (axes,) = survey().plot(topics=1).axes
    rows = survey().table().query("topic == 1")
    np.testing.assert_allclose(axes.collections[1].get_offsets()[:, 0], rows["estimate"])
    assert axes.get_yticklabels()[-1].get_text() == "stems, 8 topics, seed 1: split"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"of": "tretment"}, "treatment"),
        ({"topics": [4, 0]}, "topics"),
        ({"seeds": 0}, "seeds"),
        ({"topics": range(2, 900)}, "refits"),
        ({"preparations": [{"forms": "stem"}]}, "must be a Corpus"),
        ({"preparations": [replace(read().take(slice(300)), given_ids=None)]}, "cannot be paired"),
    ],
)
def test_a_wrong_request_is_refused_before_any_refit(options, message, monkeypatch):
    fit = fitted()
    monkeypatch.setattr("topicframe.validation.refits.run_setup", None)
    with pytest.raises(InputError, match=message):
        topicframe.robustness(fit, **{"of": "treatment"} | options)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted().save("run.nc")
    read(forms="stem", store="stems")
    flags = "--of treatment --topics 4,8 --seeds 1 --preparation stems --threads 1 --json"
    flags += " --out all.csv --plot p.png"
    result = CliRunner().invoke(main, ["robustness", "run.nc", *flags.split()], catch_exceptions=False)
    assert [row["supporting"] for row in json.loads(result.stdout)] == survey().summary()[
        "supporting"
    ].tolist()
    np.testing.assert_allclose(pd.read_csv("all.csv")["estimate"], survey().table()["estimate"])
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
