"""Words stay unless only one reading is possible, and whatever goes is counted."""

import random
import re
import time
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topicframe import Corpus
from topicframe.corpus.text import TextRules, chunks
from topicframe.corpus.text.markup import shown_text
from topicframe.corpus.text.words import ADDRESS, find_words, normalise

NOUNS = "river bridge harbour ferry market castle garden forest meadow tower mill quay barn lane".split()  # noqa: SIM905
NOTICE = (
    "This item from {} is licensed by {} and may not be copied, stored or passed on in any form without "
    "written leave from the licensor. Single prints are allowed."
)


def words(text):
    return TextRules(min_length=1).tokenise([text]).tokens()[0]


def tokens(texts, **options):
    with warnings.catch_warnings(action="ignore"):
        return Corpus.from_texts(texts, **{"language": "en", "min_documents": 1} | options).tokens()


def stories(count, sentences=2):
    pick = random.Random(count).sample
    return [
        " ".join("A {} by the {} and a {} or {}.".format(*pick(NOUNS, 4)) for _ in range(sentences))
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<i>E. coli</i> with MIC<breakpoint were hit", "e coli with mic breakpoint were hit"),
        ("<b>Dose</b> if a<b and weight>c holds", "dose if a b and weight c holds"),
        ("<p>Dear <your name>, use List<String></p>", "dear your name use list string"),
        ("I typed <!-- and lost it", "i typed and lost it"),
        ("<p>I typed <!-- and lost it</p>", "i typed and lost it"),
        ("<p>Add a <script> or <textarea> or <title> here</p>", "add a script or textarea or title here"),
        ("Put <style> first and </style> last", "put style first and style last"),
        ("Open &lt;script&gt; then shut &lt;/script&gt; too", "open script then shut script too"),
        ("<p>Write &lt;div&gt; and &amp;lt;b&amp;gt; so</p>", "write div and b so"),
        ("<p>R&notes and x&copy</p>", "r notes and x copy"),
        ("<td>tea</td><td>jam</td>", "tea jam"),
        ("tea<script>go(1);</script> <img src=a.png> jam<br>bun", "tea jam bun"),
        ('<div>tea<span style="DISPLAY: none">x</span><p hidden>y</p> jam</div>', "tea jam"),
        ("<p>tea<![CDATA[ jam ]]></p>", "tea jam"),
        ("caf<U+00E9> <U+0001F602>na<ef>ve", "café naïve"),
        ("tea<ed><U+00A0><U+00BD><ed><U+00B8><U+0082>jam <f0><U+009F><U+0098><U+0082>", "tea jam"),
        ("<U+043C><U+0438><U+0440> don<e2><80><99>t <U+D83D><U+DE02> <U+FFFD>", "мир don't"),
        ("<p>if a<b c=d>e, x<y and z='1'>w, an <ad></p>", "if a b c d e x y and z w an ad"),
        ("<dl><dd>tea</dd></dl>", "tea"),
    ],
)
def test_only_evident_markup_goes(text, expected):
    assert words(text) == expected.split()
    assert words(TextRules().repaired(text)) == expected.split()  # as the parts of a split document are


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            "<p>Use &lt;script&gt;go(); &lt;/script&gt; and &lt;b&gt;it&lt;/b&gt;",
            "use script go script and b it b",
        ),
        ('<html><head><title/><script src="a"/></head><body>tea<br/>jam</body></html>', "tea jam"),
        ('<p style="visibility:hidden">x<b>y</b></p><p hidden="until-found">tea</p>', "tea"),
    ],
)
def test_a_page_is_parsed_once(page, expected):
    assert words(shown_text(page)) == expected.split()


@pytest.mark.parametrize(
    ("repeated", "share"),
    [
        ("Small cell lung cancer: {}", 0.33),
        ("Chronic kidney disease: {}", 1),
        ("The staff were rude. {}", 0.03),
        ("{} Would not stay here again.", 0.6),
        ("Asthma is a leading cause of missed school days among children in most cities. {}", 0.2),
        ("Copyright law needs reform. {}", 0.1),
        ("@railway my train is late. {}", 0.1),
        (
            "Malaria remains one of the leading causes of illness and death among young children in many "
            "parts of the tropical world today. Malaria and {}",
            0.2,
        ),
    ],
)
def test_repeated_content_stays(repeated, share):
    texts = [repeated.format(text) if n < 400 * share else text for n, text in enumerate(stories(400))]
    assert tokens(texts) == tokens(texts, boilerplate=True)


def test_texts_that_only_look_like_placeholders_stay():
    texts = stories(40, 14) + ["Great product", "[Lung cancer].", "None"] * 12
    assert tokens(texts) == tokens(texts, boilerplate=True)


@pytest.mark.parametrize("share", [0.1, 1])
@pytest.mark.parametrize(
    "added",
    [
        "{text} " + NOTICE.format("{journal}", "{publisher}"),
        NOTICE.format("the {journal}", "{publisher}") + " {text}",
        "{text} © 2019 {publisher}",
        "{text}\nSent from my iPhone",
        "RT @user_{n}: {text}",
        "{text}\n\n[No abstract available]",
    ],
)
def test_notices_go_whatever_they_name(added, share):
    plain = stories(200)
    plain[:7] = [text + " The staff were rude." for text in plain[:7]]

    def noticed(n, text):
        journal = f"Journal of {NOUNS[n % 14].title()} Studies"
        return added.format(text=text, n=n, journal=journal, publisher=["Elm & Ash Ltd", "Oak"][n % 2])

    texts = [noticed(n, text) if n < 200 * share else text for n, text in enumerate(plain)]
    assert tokens(texts) == tokens(plain)
    with warnings.catch_warnings(action="ignore"):
        rules = Corpus.from_texts(texts).rules
    assert rules.tokenise([noticed(3, "Tea.").replace("Ferry", "New")]).tokens() == [["tea"]]


def test_content_beside_a_notice_stays():
    plain = [text + " The staff were rude." * (n % 10 == 0) for n, text in enumerate(stories(200))]
    assert tokens([f"{text} {NOTICE.format('Elm', 'Oak')}" for text in plain]) == tokens(plain)


def test_dropping_a_notable_share_is_a_warning():
    with pytest.warns(UserWarning, match=r"boilerplate.*% of the tokens.*boilerplate=True"):
        Corpus.from_texts([f"{text} {NOTICE.format('Elm', 'Oak')}" for text in stories(50)])
    with warnings.catch_warnings(action="error"):
        Corpus.from_texts([f"{text} © Oak" for text in stories(50, 9)])


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "AI and ML beat GANs", "ai ml beat gan"),
        ("en", "ai ml mins dept, cans and wills of beings", "ai ml mins dept cans wills beings"),
        ("en", "Cities, CITIES, AIDS and iOS", "city city aids ios"),
        ("de", "Die Arbeit der Banken hat Macht, und er macht arbeit", "arbeit bank macht machen arbeit"),
        ("de", "Das Essen und die Spiele", "essen spiel"),
        ("fr", "Les maisons de la SNCF et l'IA", "maison sncf ia"),
    ],
)
def test_a_lemma_sees_case_and_invents_nothing(language, text, expected):
    assert tokens([text], language=language, forms="lemma") == [expected.split()]


def test_own_words_match_lemmas_in_any_case():
    options = {"language": "de", "forms": "lemma"}
    assert tokens(["Macht der Banken"], own_phrases=["macht der banken"], **options) == [["macht_der_banken"]]
    assert tokens(["Macht und Häuser, Stadt"], extra_stop_words=["macht", "Haus"], **options) == [["stadt"]]
    assert tokens(["The United States"], forms="lemma", own_phrases=["united states"]) == [["united_states"]]


prose_words = st.sampled_from([*NOUNS[:4], "the", "I", "x", "Script", "title", "b", "p", "été", "1999", "NA"])
marks = st.sampled_from(
    [" "] * 6 + [". ", ", ", ": ", "\n", "\n\n", " < ", "<", " > ", " & ", "-", " (", "/", " <!-- "]
)
sentences = st.lists(st.tuples(prose_words, marks), max_size=12).map(
    lambda parts: "".join(map("".join, parts))
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(sentences, max_size=15), sentences, st.sampled_from([None, "stem", "lemma"]), st.integers(1, 2)
)
def test_no_word_of_prose_vanishes_uncounted(texts, ending, forms, least):
    texts = [*(f"{text} ferry. {ending}" for text in texts), "ferry", "ferry", *[ending] * (len(texts) % 3)]
    if re.search(r"-\s*\n", "".join(texts)):
        return  # halves that are rejoined
    with warnings.catch_warnings(action="ignore"):
        corpus = Corpus.from_texts(texts, language="en", forms=forms, min_documents=least)
    counted = [re.search(r"^Dropped.*? ([\d,]+) tokens", note) for note in corpus.notes]
    dropped = sum(int(found[1].replace(",", "")) for found in counted if found)
    assert len(corpus.words) + dropped == len(re.findall(r"\w+", " ".join(texts)))


def test_boilerplate_and_addresses_are_counted():
    texts = [f"{text} a@b.org https://b.org/x {text} © Well-known Oak" for text in stories(30, 9)]
    notes = " ".join(Corpus.from_texts(texts).notes)
    assert "addresses (tokeniser): 60" in notes
    assert "1 passages, 90 tokens" in notes


pieces = [
    "ab",
    "Cd",
    "é",
    "www.",
    "http://",
    "x.com",
    "t.co/",
    "@",
    "’",
    "'",
    "“",
    "😂",
    "❤\ufe0f",
    "．",
    "猫",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*pieces, "abcdefgh", *"  -_/:?#=1\0", ".e", ". "]), max_size=25).map("".join)
)
def test_array_operations_agree_with_the_rules_for_words(text):
    found = [word for chunk in text.split() for word in find_words(normalise(chunk), None, True)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "MOST_SLOTS", 4)  # so that chunks fight over slots
        patch.setattr("topicframe.corpus.text.batch.BATCH_BYTES", 16)
        rules = TextRules(numbers=True, min_length=1)
        assert rules.tokenise([text] * 3).tokens() == [[w for w in found if w not in ("", ADDRESS)]] * 3


@pytest.mark.parametrize("piece", ["://", "<a ", '<a b="', "<!-- ", "<U+00E9>", "a.", "Ab ", "&a"])
def test_time_does_not_grow_with_the_square_of_a_text(piece):
    start = time.process_time()
    assert tokens([f"<b>x</b>{piece * 50_000} tea"])[0][-1] == "tea"
    assert time.process_time() - start < 3
