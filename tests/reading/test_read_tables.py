import csv
import gzip
import io
import json
import lzma

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicframe import InputError, read
from topicframe.reading.authors import split_authors

pytestmark = pytest.mark.filterwarnings("ignore:Text that is not UTF-8")

HEADER = ["id", "authors", "year", "answer"]
ROWS = [
    ["007", "José Núñez; Ann Lee", 2019, "The café serves tea, cake and coffee"],
    ["008", "Ann Lee", 2020, 'She said "rivers flood"\nin spring'],
    ["009", "Bo Müller", 2021, ""],
    ["010", "", 2021, "Prices rose; farmers’ didn't"],
]
EXPECTED = (
    [["café", "serves", "tea", "cake", "coffee"], ["rivers", "flood", "spring"], [],
     ["prices", "rose", "farmers"]],
    ["007", "008", "009", "010"],
    [["José Núñez", "Ann Lee"], ["Ann Lee"], ["Bo Müller"], []],
    [[2019, 2020, 2021, 2021]],
)  # fmt: skip


def as_csv(rows=(HEADER, *ROWS), **dialect):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", **dialect).writerows(rows)
    return stream.getvalue()


def seen(source, **options):
    corpus = read(source, **{"id": "id", "authors": "authors", **options})
    return corpus.tokens(), corpus.ids, corpus.authors, list(corpus.metadata.values())


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


SAVED = {
    "plain": as_csv(),
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "single quotes": as_csv(delimiter=";", quotechar="'"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "bom": as_csv().encode("utf-8-sig"),
    "utf-16": as_csv().encode("utf-16"),
    "windows-1252": as_csv().encode("cp1252"),
    "crlf": as_csv().replace("\n", "\r\n"),
    "cr": as_csv().replace("\n", "\r"),
    "title": "Survey of 2021\n\n" + as_csv(),
    "padded title": as_csv([["Exported", "today", "", ""], [""] * 4, HEADER, *ROWS]),
    "sep line": "sep=;\n" + as_csv(delimiter=";"),
    "blank rows": as_csv([HEADER, [], *ROWS[:2], [""] * 4, *ROWS[2:], [], []]),
    "header case": as_csv([[f" {name.upper()}" for name in HEADER], *ROWS]),
    "margins": as_csv([["", *row, ""] for row in (HEADER, *ROWS)]),
    "joined files": as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
}


@pytest.mark.parametrize("text", [None, "answer"])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_corpus(save, way, text):
    assert seen(save(SAVED[way]), text=text) == EXPECTED


def test_every_format_gives_the_same_corpus(save, tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    lines = "".join(json.dumps(record) + "\n\n" for record in records)
    frame = pd.DataFrame(records).replace("", None)
    frame.to_parquet(tmp_path / "table.parquet")
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Answers")
    for row in (["Survey"], [], HEADER, *ROWS):
        sheet.append(row)
    book.save(tmp_path / "table.XLSX")
    for source in (
        save(lines, "table.jsonl"),
        save(lzma.compress(lines.encode("utf-16")), "table.jsonl.xz"),
        save(json.dumps(records, indent=1), "table.json"),
        save(gzip.compress(as_csv(delimiter="\t").encode()), "table.tsv.gz"),
        save(gzip.compress((tmp_path / "table.parquet").read_bytes()), "table.parquet.gz"),
        tmp_path / "table.parquet",
        tmp_path / "table.XLSX",
        frame,
    ):
        assert seen(source) == EXPECTED
    assert seen(frame.set_index("id"), id=None) == EXPECTED


def test_a_workbook_of_several_sheets_says_which_was_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text"]), book.active.append(["about this file"])
    sheet = book.create_sheet("Answers")
    for row in (HEADER, *ROWS):
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    with pytest.warns(UserWarning, match="Answers.*sheet="):
        assert seen(path) == EXPECTED
    assert read(path, sheet=1).tokens() == [["file"]]
    with pytest.raises(InputError, match="Answers"):
        read(path, sheet="Other")


@given(st.lists(st.text("ab ,;'\"|\t\né", max_size=12), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_cell_comes_back_whole(tmp_path_factory, cells, delimiter):
    texts = [f"tea{cell}" for cell in cells]
    path = tmp_path_factory.mktemp("cells") / "table.csv"
    path.write_bytes(as_csv([["id", "text"], *enumerate(texts)], delimiter=delimiter).encode())
    assert list(read(path).texts) == texts


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Die Größe der Häuser ist schön, aber die Straße ist laut"),
        ("cp1250", "Autobusy se opožďují a řidiči říkají, že město je příliš těsné"),
        ("cp1251", "Автобусы опаздывают, а в парке слишком мало скамеек"),
        ("cp1253", "Τα λεωφορεία αργούν και το πάρκο είναι γεμάτο σκουπίδια"),
        ("shift_jis", "バスがいつも遅れるので、学校まで歩いて行きます"),
        ("gb18030", "公共汽车经常晚点，所以我每天走路去学校"),
    ],
)
def test_the_encoding_is_found_and_noted(save, encoding, text):
    corpus = read(save(f"id;text\n1;{text}\n".encode(encoding)))
    assert list(corpus.texts) == [text]
    assert corpus.notes[0].startswith("Encoding: ")


def test_another_encoding_can_be_named(save):
    assert read(save("text\nкошка\n".encode("cp1251")), encoding="cp1251", language="ru").vocabulary == [
        "кошка"
    ]


def test_a_stray_zero_is_still_text(save):
    assert read(save("id,text\n1,tea\0 cake\n")).vocabulary == ["cake", "tea"]


def test_one_column(save):
    assert list(read(save('text\ntea, cake\n\n""\nmilk\n')).texts) == ["tea, cake", "", "milk"]


def test_tsv_without_quoting(save):
    assert list(read(save('id\ttext\n1\t"Tea" he said\n2\t"milk\n', "t.tsv")).texts) == [
        '"Tea" he said',
        '"milk',
    ]


def test_a_table_without_column_names_loses_no_row(save):
    rows = "sport;The team won the cup again\nsport;Rain stopped play for hours\n"
    assert read(save(rows)).metadata == {"1": ["sport", "sport"]}
    unclear = save("The team won the cup again\nRain stopped play for hours\n")
    with pytest.raises(InputError, match="header="):
        read(unclear)
    assert (len(read(unclear, header="none", text=1)), len(read(unclear, header=1))) == (2, 1)


def test_an_ambiguous_text_column_gets_a_list(save):
    path = save("who,likes,dislikes\n1,tea and warm cake,long queues at noon\n")
    with pytest.raises(InputError, match=r"text=.*'who', 'likes', 'dislikes'"):
        read(path)
    for both in (["likes", "dislikes"], "Likes,dislikes"):
        assert read(path, text=both).tokens() == [["tea", "warm", "cake", "long", "queues", "noon"]]


def test_columns_become_numbers_only_where_nothing_is_lost(save):
    corpus = read(
        save("text;zip;version;mark;size;year\ntea;01234;1.1;1,5;1,234;NA\nmilk;98765;1.10;2;5;2020\n")
    )
    assert corpus.metadata == {
        "zip": ["01234", "98765"], "version": ["1.1", "1.10"], "mark": [1.5, 2.0], "size": [1.234, 5],
        "year": [None, 2020],
    }  # fmt: skip


def test_a_key_may_first_appear_late(save):
    path = save('{"text": "tea"}\n' * 600 + '{"text": "tea", "by": ["Ann"]}\n', "late.jsonl")
    assert read(path, authors="by").authors == [[]] * 600 + [["Ann"]]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.csv", 'id,text\n1,tea\n2,"milk\n3,cake\n', {}, "line 3"),
        ("t.csv", 'id,text\n1,"tea\n2,"milk"\n', {}, "line 2"),
        ("t.csv", "id,text\n1,tea\n2,milk, cake\n3,jam\n", {}, "line 3"),
        ("t.csv", "id,text\n1,tea, milk, cake\n", {}, "line 2"),
        ("t.csv", "id,text\n1,tea\nand milk\n3,jam\n", {}, "line 3"),
        ("t.csv", b"text\ntea\ncaf\xe9\n", {"encoding": "utf-8"}, "line 3.*encoding="),
        ("t.csv", "id,text\n1,tea\n", {"text": "body"}, "'id', 'text'"),
        ("t.csv", "id,text\n1,tea\n", {"authors": "by"}, "authors="),
        ("t.csv", "id,text\n", {}, "no documents"),
        ("t.csv", "", {}, "empty"),
        ("t.csv.gz", gzip.compress(b"text\ntea\n" * 99, mtime=0)[:-12], {}, ""),
        ("t.jsonl", '{"text": "tea"}\n\n{"text": \n', {}, "line 3"),
        ("t.jsonl", '{"text": "tea"}\n3\n', {}, "line 2"),
        ("t.jsonl", '{"text": "tea"}\n{"text": {"a": 1}}\n', {}, "line 2"),
        ("t.json", '[\n{"text": "tea"},\n{"text" 1}]', {}, "line 3"),
        ("t.xlsx", "not a workbook", {}, ""),
        ("t.parquet", "not Parquet", {}, ""),
        ("t.txt", bytes(range(256)) * 4, {}, "encoding="),
        ("t.txt", b"PK\x03\x04" + bytes(60), {}, "not text"),
        ("t.pdf", "%PDF", {}, "format"),
        ("t.nvp", "A project", {}, "Export a table.*format="),
        ("t.doc", "An old letter", {}, "Save it as .docx"),
        ("t.bib", "@article{a,\n title = {Tea\n@book{b, title={Jam}}", {}, "line 1"),
    ],
)
def test_a_malformed_file_is_named(save, name, content, options, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(save(content, name), **options)


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Lee, Ann; Roy, Bo", ["Lee, Ann", "Roy, Bo"]),
        ("Ann Lee, Bo Roy", ["Ann Lee", "Bo Roy"]),
        ("Ann Lee, Bo Roy, and Cy Dee", ["Ann Lee", "Bo Roy", "Cy Dee"]),
        ("Lee, Ann and Roy, Bo", ["Lee, Ann", "Roy, Bo"]),
        ("Lee, A., Roy, B. C., & Dee, C.", ["Lee, A.", "Roy, B. C.", "Dee, C."]),
        ("Ann, Bo and Cy", ["Ann", "Bo", "Cy"]),
        ("['Ann', \"O'Neil\"]", ["Ann", "O'Neil"]),
        ("Lee, Ann", ["Lee, Ann"]),
        ("Ann Lee, Jr.", ["Ann Lee, Jr."]),
        ("Trinidad and Tobago", ["Trinidad and Tobago"]),
        ([{"name": "Ann"}, None, " Bo "], ["Ann", "Bo"]),
        (float("nan"), []),
        (17.0, ["17"]),
    ],
)
def test_author_cells(cell, names):
    assert split_authors([cell]) == [names]


def test_the_rest_of_the_column_or_a_separator_settles_authors():
    assert split_authors(["Ann, Bo", "Bo"])[0] == ["Ann", "Bo"]
    assert split_authors(["De Lee, Ann Mae", "Bo; Cy"])[0] == ["De Lee, Ann Mae"]
    assert split_authors(["Ann/Bo"], "/") == [["Ann", "Bo"]]
    assert split_authors(["Ann; Bo"], "none") == [["Ann; Bo"]]
