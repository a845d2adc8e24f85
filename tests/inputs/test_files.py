import pytest

import isa_db
from isa_db import RequestError, file_kind, file_text

TEXT = "s_nop 0 ; caf\xe9\r\ns_endpgm\r\n"


@pytest.mark.parametrize(
    "data",
    [
        *(f"\ufeff{TEXT}".encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be")),
        TEXT.encode("latin-1"),
        b"; " + "\u043f\u0440\u0438\u0432\u0435\u0442 ".encode("cp1251") * 40 + b"\ns_nop 0\ns_endpgm",
        b"\x1b]0;k\x07s_nop 0\x07\ns_endpgm\n" + bytes(500),
    ],
    ids=range(6),
)
def test_text_as_it_is_saved(data):
    [result] = isa_db.encode(file_text(data), ["gfx900"])
    assert ([it.text for it in result.instructions], result.diagnostics) == (["s_nop 0", "s_endpgm"], [])


@pytest.mark.parametrize(
    "code", ["000081bf", "01050206", "7fc08cbf", "80202086", "0a0b087e", "00" * 64, "fffe0002 00004040 000081bf"]
)
def test_machine_code_is_raw(code):
    assert file_kind(bytes.fromhex(code)) == "raw"
    with pytest.raises(RequestError, match="binary data"):
        file_text(bytes.fromhex(code))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("text", ["bf810000", TEXT * 500], ids=["short", "long"])
def test_wide_text_without_a_mark_is_refused_by_name(text, encoding):
    with pytest.raises(RequestError, match="UTF-16 without a byte-order mark, or UTF-32"):
        file_kind(text.encode(encoding))


def test_a_lost_character_in_data_is_an_error():
    [result] = isa_db.encode(file_text(b's_nop 0\n.ascii "caf\xe9"'), ["gfx900"])
    assert [(it.code, it.line, it.column) for it in result.diagnostics] == [("not-utf-8", 2, 12)]


@pytest.mark.parametrize(
    "data",
    [b"bf810000\x07\n", "bf810000".encode("utf-16-le"), "bf810000".encode("utf-16"), b"s_endpgm\n", b"Go on.\n" * 10],
)
def test_text_that_is_given_as_raw_code_gets_a_warning(data):
    assert "not-raw" in [it.code for it in isa_db.decode(data, ["gfx900"])[0].diagnostics]
    assert "not-raw" in [it.code for it in isa_db.open_program(data, "gfx900").diagnostics]
