import numpy as np
import pytest

import topicframe
from tests.views.made import Grouped, assigned, themed
from topicframe import Corpus, InputError
from topicframe.views.report.privacy import masked

ALL_OFF = {"excerpts": False, "document_ids": False, "author_names": False}
EMAILS = ["jo.o'neil+x@mail.example.org", "zoë@exämple.de", "jo(at)example.org", "jo99@example.org"]
PHONES = [
    "555-0142",
    "(202) 555-0142",
    "+44 (0)20 7946 0958",
    "01.99.00.12.34",
    "2025550142",
    "+44 (1632) 960123",
    "030 / 23125 000",
]


def page(fit, tmp_path, **options):
    fit.report(tmp_path / "report.html", **options)
    return (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("detail", EMAILS + PHONES)
def test_contact_details_are_masked_wherever_the_excerpt_ends(detail):
    assert masked(f"Try {detail}, please.") == f"Try [{'e-mail' if detail in EMAILS else 'phone'}], please."
    for kept in range(1, len(detail) + 1):
        end = masked("~" * (300 - kept) + detail[:kept]).lstrip("~")
        assert not any(map(str.isalnum, end)), end


@pytest.mark.parametrize(
    "text",
    [
        "In 1990-1995",
        "On 2024-05-17 10:30",
        "17.05.2024",
        "$1,250,000",
        "12 500 000 people",
        "@handle",
        "resolution 435 (1978)",
        "resolutions 1267 (1999) 1373 (2001)",
        "S/RES/1325(2000)",
        "410 U.S. 113 (1973).",
        "It fell in 1978. 435 people left",
        "open 10.30-11.45",
    ],
)
def test_other_numbers_stay(text):
    assert masked(text) == text


def test_a_cited_year_does_not_shield_the_number_before_it():
    assert masked("Call 202-555-0142 (2019).") == "Call [phone] (2019)."


def test_text_without_spaces_keeps_its_words():
    assert masked("请联系jo@example.org或电话１３８００１３８０００谢谢") == "请联系[e-mail]或电话[phone]谢谢"


def test_the_default_report_masks_its_excerpts(tmp_path):
    text = page(themed(texts=["Ask jo@example.org or 202-555-0142."] * 31), tmp_path)
    assert "Ask [e-mail] or [phone]." in text and "example.org" not in text


def test_with_everything_off_no_word_of_few_documents_is_in_the_file(tmp_path):
    """The surname is in ten parts of one document."""
    rows = [["quillfeather"] * 9] * 10 + [["common", "usual"]] * 5 + [["scarce"] * 9] * 4
    corpus = Corpus.from_tokens(rows, metadata={"source_document": ["one"] * 10 + [None] * 9})
    topics = (corpus.words != corpus.vocabulary.index("quillfeather")).astype(int)
    fit = assigned(corpus, 2, [topics] * 4, Grouped(topics=2, names=["Mr Label", None]))
    assert "quillfeather" in page(fit, tmp_path, excerpts=False)
    text = page(fit, tmp_path, **ALL_OFF)
    assert "common" in text
    assert not [word for word in ("quillfeather", "scarce", "Mr Label") if word in text]


def test_the_diagnosis_names_topics_by_shown_words(tmp_path):
    # Each surname is in one document. The other words go together, so that there are topics to judge.
    texts = [[f"surname{d}"] * 30 + [f"word{d % 8}{n}" for n in range(4)] for d in range(80)]
    fit = topicframe.fit(Corpus.from_tokens(texts), "lda", topics=4, iterations=20, chains=3, progress=False)
    assert "surname" in " ".join(fit.diagnose().findings)
    assert "surname" not in page(fit, tmp_path, **ALL_OFF)


def test_with_no_word_to_show_or_no_documents_to_count(tmp_path):
    fit = assigned(Corpus.from_tokens([["quillfeather"], ["scarce"]]), 2, [np.arange(2)] * 4)
    assert "quillfeather" not in page(fit, tmp_path, **ALL_OFF)
    with pytest.raises(InputError, match="no documents to count"):
        page(topicframe.from_topics(np.eye(2), ["a", "b"]), tmp_path, **ALL_OFF)
