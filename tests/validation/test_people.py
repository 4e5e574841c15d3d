"""Intrusion tasks and their scores, and agreement with codes."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn import metrics

import topicframe
from tests.validation.planted import QUIET, answers, fitted, read
from tests.views.browsing import browser  # noqa: F401
from topicframe import InputError
from topicframe.cli import main
from topicframe.tables import write_table
from topicframe.validation import write_page
from topicframe.validation.scoring import figures

OPTIONS = [f"option_{number}" for number in range(1, 7)]


def understood(sheet):
    """The answers of a coder who knows the planted themes, and has not seen the key."""
    chosen = []
    for row in sheet.to_dict("records"):
        themes = [row[name][:4] for name in OPTIONS if row[name]]
        seen = row["text"] or " ".join(themes)
        chosen.append(int(np.argmin([seen.count(theme) for theme in themes])) + 1)
    return sheet.assign(answer=chosen)


@pytest.mark.parametrize("model", ["lda", "dmm"])
def test_the_key_names_the_option_that_does_not_belong(model):
    sheet, key = (fitted(model).table(name, per_topic=2) for name in ("intruders", "intruder_key"))
    assert key["kind"].tolist() == ["word"] * 8 + ["topic"] * 20
    assert sheet["task"].tolist() == key["task"].tolist()
    assert list(sheet) == ["task", "question", "text", *OPTIONS, "answer", "coder"]
    own = [fitted(model).top_words(1)[topic][0][:4] for topic in key["topic"]]
    assert (key["intruder"].str[:4] != own).all()
    if model == "lda":  # a mixture's groups hold words of other themes too
        assert (understood(sheet)["answer"] == key["correct"]).mean() > 0.9


def test_the_intruders_place_gives_nothing_away():
    keys = pd.concat(
        [fitted().table("intruder_key", kind="word", per_topic=3, seed=seed) for seed in range(20)]
    )
    assert stats.chisquare(keys["correct"].value_counts().reindex(range(1, 7))).pvalue > 0.001


def test_a_saved_or_named_fit_gives_the_same_sheet(tmp_path):
    fitted().named({"Secret": 0}).save(tmp_path / "run.nc")
    pd.testing.assert_frame_equal(
        topicframe.load(tmp_path / "run.nc").table("intruders"), fitted().table("intruders")
    )


def test_scores_from_frames_and_from_files_as_coders_return_them(tmp_path):
    fit = fitted()
    sheet, key = (fit.table(name, kind="word", seed=3) for name in ("intruders", "intruder_key"))
    by_number, by_word = understood(sheet), sheet.assign(answer=key["intruder"].str.upper())
    careless = sheet.assign(answer=[None, *(key["correct"][1:] % 6 + 1)])
    scores = fit.table("intruder_scores", answers=[by_number, by_word, careless], key=key)
    overall = scores.iloc[0]
    assert overall[["tasks", "coders", "answers"]].tolist() == [4, 3, 11]
    assert overall[["precision", "chance", "agreement"]].tolist() == pytest.approx([8 / 11, 1 / 6, 4 / 10])
    assert overall["kappa"] == pytest.approx((0.4 - 1 / 6) / (5 / 6))
    assert scores["topic"][1:].tolist() == [0, 1, 2, 3]
    (folder := tmp_path / "answers").mkdir()
    write_table(by_number[::-1], folder / "a.csv")
    by_word.rename(columns=str.title).to_csv(folder / "b.csv", sep=";", index=False)
    careless[["task", "answer"]].to_csv(folder / "c.tsv", sep="\t", index=False)
    write_table(key, tmp_path / "key.csv")
    pd.testing.assert_frame_equal(
        fit.table("intruder_scores", answers=folder, key=tmp_path / "key.csv"), scores
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet, "No task is answered"),
        (lambda sheet: sheet.assign(answer=7), "from 1 to 6"),
        (lambda sheet: sheet.drop(columns="answer"), "no column 'answer'"),
        (lambda sheet: pd.concat([sheet, sheet]).assign(answer=1), "twice"),
        (lambda _: fitted().table("intruders", seed=1).assign(answer=1), "not in the key"),
    ],
)
def test_answers_that_cannot_be_scored_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        fitted().table("intruder_scores", answers=change(fitted().table("intruders")))


def tallied(choices, correct, options=6):
    tasks, coders = np.indices(np.shape(choices))
    columns = {"task": tasks, "coder": coders, "choice": choices, "correct": np.array(correct)[tasks]}
    return figures(
        pd.DataFrame({name: np.ravel(cells) for name, cells in columns.items()}).assign(options=options)
    )


def test_p_is_exact_over_the_places_that_the_intruders_could_have_had():
    choices = np.array([[1, 1, 2], [3, 3, 3], [2, 1, 3]])
    hits = [(choices == np.array(places)[:, None]).sum() for places in itertools.product([1, 2, 3], repeat=3)]
    assert tallied(choices, [1, 3, 2], options=3)["p"] == pytest.approx(np.mean(np.array(hits) >= 6))
    alone = tallied([[1]] * 7 + [[2]] * 5, [1] * 12)
    binomial = stats.binomtest(7, 12, 1 / 6, "greater")
    assert alone["p"] == pytest.approx(binomial.pvalue)
    assert (alone["lower"], alone["upper"]) == pytest.approx(
        stats.binomtest(7, 12).proportion_ci(method="wilson")
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tasks", "coders", "ease"), [(10, 3, (2, 1)), (20, 5, (0.8, 0.2)), (30, 8, (20, 20))]
)
def test_the_interval_holds_although_tasks_differ_in_ease(tasks, coders, ease):
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        found = tallied(1 + (rng.random((tasks, coders)) > rng.beta(*ease, (tasks, 1))), [1] * tasks)
        held.append(found["lower"] <= ease[0] / sum(ease) <= found["upper"])
    print(f"{np.mean(held):.1%}")
    assert np.mean(held) > 0.92  # three standard errors below 95%


def test_a_coder_answers_on_the_page(browser, tmp_path):  # noqa: F811
    sheet = fitted().table("intruders", passages=2)
    sheet.loc[5, "text"] = (markup := "<img src=x onerror=alert(1)> </script>")
    write_page(sheet, tmp_path / "tasks.html")
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.goto((tmp_path / "tasks.html").as_uri())
    assert page.locator("blockquote").last.text_content() == markup
    page.fill("[name=coder]", "=Zoë, B")
    for task, correct in fitted().table("intruder_key", passages=2)[["task", "correct"]][:4].to_numpy():
        page.check(f"[name='{task}'][value='{correct}']")
    assert page.text_content("output") == "4 of 6 answered"
    with page.expect_download() as download:
        page.click("button")
    download.value.save_as(tmp_path / "saved.csv")
    assert set(pd.read_csv(tmp_path / "saved.csv")["coder"]) == {"Zoë B"}
    scores = fitted().table("intruder_scores", answers=tmp_path / "saved.csv")
    assert scores[["answers", "precision"]].iloc[0].tolist() == [4, 1]
    assert not faults


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted().save("run.nc")

    def call(words):
        return CliRunner().invoke(main, words.split(), catch_exceptions=False)

    make = "intruders run.nc --out tasks.csv --key-out key.csv --seed 2"
    assert call(make).exit_code == 0
    filled = understood(pd.read_csv("tasks.csv", keep_default_na=False))
    write_table(filled, "tasks.csv")
    assert "--overwrite" in call(make).stderr
    filled.to_csv("second.csv")
    scores = json.loads(
        call("table run.nc intruder_scores --answers tasks.csv,second.csv --key key.csv --json").stdout
    )
    assert [(row["kind"], row["coders"], row["kappa"]) for row in scores[:2]] == [
        ("word", 2, 1),
        ("topic", 2, 1),
    ]
    assert call("intruders run.nc --out tasks.html --key-out key.csv --overwrite").exit_code == 0
    assert len(json.loads(call("table run.nc agreement --labels code --json").stdout)) == 4


def test_agreement_is_scikit_learns():
    fit = fitted(topics=6)
    codes = answers()["code"].where(answers().index % 3 > 0)
    table, coded = fit.table("agreement", labels=codes), codes.notna().to_numpy()
    codes, shares = codes[coded].to_numpy(object), fit.doc_topic[coded].round(9)
    largest = shares.argmax(axis=1)
    assert table["adjusted_rand"][0] == pytest.approx(metrics.adjusted_rand_score(codes, largest))
    assert table["nmi"][0] == pytest.approx(metrics.normalized_mutual_info_score(codes, largest))
    for row in table.itertuples():
        has = codes == row.label
        expected = metrics.precision_recall_fscore_support(has, largest == row.topic, average="binary")[:3]
        assert (row.precision, row.recall, row.f1) == pytest.approx(expected)
        assert row.f1 == pytest.approx(max(metrics.f1_score(has, largest == topic) for topic in range(6)))
        assert row.auc == pytest.approx(metrics.roc_auc_score(has, shares[:, row.topic]), abs=1e-3)
        assert (row.documents, row.words[:4]) == (has.sum(), row.label)


def test_agreement_counts_whole_documents_and_takes_several_codes_however_spelt():
    codes = answers()["code"] + np.where(answers().index % 2, "; Long", " ;long")
    split = topicframe.fit(
        read(answers().assign(code=codes), split_words=15), topics=4, iterations=20, **QUIET
    )
    table = split.table("agreement", labels="Code")
    assert table["documents"].tolist() == [400, *answers()["code"].value_counts()]
    assert table["adjusted_rand"].isna().all()


def test_agreement_with_what_the_fit_was_told_is_no_check():
    with pytest.warns(UserWarning, match="no independent check"):
        fitted(labels="code").table("agreement", labels="code")
    with pytest.raises(InputError, match="two different codes"):
        fitted().table("agreement", labels=np.array([1, np.nan] * 200))
