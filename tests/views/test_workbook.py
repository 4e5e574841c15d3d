import openpyxl
import pandas as pd
import pytest

from topicframe import InputError
from topicframe.tables import write_table


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    texts = ["=1+1", "{=SUM(A1)}", "007", "http://example.org", None]
    numbers = pd.array([1, None, 3, 4, 12345678901234567], "Int64")
    frame = pd.DataFrame({"=name": texts, "id": numbers, "share": [0.25] * 5, "stable": [True] * 5})
    write_table(frame, tmp_path / "table.XLSX")
    with (tmp_path / "table.XLSX").open("rb") as file:
        names, ids, shares, marks = openpyxl.load_workbook(file).active.columns
    assert [cell.value for cell in names] == ["=name", *texts]
    assert {cell.data_type for cell in names[:-1]} == {"s"}
    assert not any(cell.hyperlink for cell in names)
    assert [cell.value for cell in ids] == ["id", 1, None, 3, 4, "12345678901234567"]
    assert (shares[1].value, marks[1].value) == (0.25, True)


def test_a_cell_that_excel_would_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="more than Excel holds"):
        write_table(pd.DataFrame({"text": ["a" * 40_000]}), tmp_path / "table.xlsx")
    assert not list(tmp_path.iterdir())
