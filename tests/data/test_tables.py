import gzip

import pytest

from wordbreed.data.tables import read_table


@pytest.mark.parametrize(
    ("name", "text", "columns", "expected"),
    [
        ("a.txt", "LOC\tPort Elm\n\t\t\nPER\tAda\t\n", 2, [["LOC", "Port Elm"], ["PER", "Ada"]]),
        ("a.txt", '"LOC";"Elm; Port"\r\nPER; Ada\r\n', 2, [["LOC", "Elm; Port"], ["PER", "Ada"]]),
        ("a.txt", 'LOC "Port, Elm"\nPER  Ada\n', 2, [["LOC", "Port, Elm"], ["PER", "Ada"]]),
        ("a.txt", '"\t9\n"Big" Ben\t8\n', 1, [['"', "9"], ['"Big" Ben', "8"]]),
        ("a.txt", "Finch, Ada\nReed, Tom\n", 1, [["Finch,", "Ada"], ["Reed,", "Tom"]]),
        ("a.csv", 'Port Elm\n"Finch, Ada"\n', 1, [["Port Elm"], ["Finch, Ada"]]),
        ("a.txt", "# note\n\ufeffthe,9\nof,8\n", 1, [["the", "9"], ["of", "8"]]),
    ],
)
def test_cells(tmp_path, name, text, columns, expected):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()))
    assert [row.cells for row in read_table(tmp_path / name, columns).rows] == expected


def test_a_header_takes_its_title_along(tmp_path):
    (tmp_path / "a").write_text("Places,\nFull name,Type\nOslo,LOC\n")
    table = read_table(tmp_path / "a", 2)
    assert table.take_header({"name": ["word"]}, ["name"]) == {}
    assert table.take_header({"name": ["fullname"], "size": ["size"]}, ["name"]) == {"name": 0}
    assert table.rows == [(3, ["Oslo", "LOC"])]
