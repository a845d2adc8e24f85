"""RGA's CSV under its header row, whose columns may have been moved or added to in a spreadsheet."""

from isa_db.text import lazy_pattern

_HEADER = lazy_pattern(r'([,;\t|])[ "]*+Binary Encoding\b|^[ "]*+Binary Encoding[ "]*+([,;\t|])')
_WORDS = lazy_pattern(r"[0-9a-f]{8}(?: ++[0-9a-f]{8})*+")
_ADDRESS = lazy_pattern(r"(?:0x)?[0-9a-f]{1,16}")


def is_header(line: str) -> bool:
    return _HEADER().search(line) is not None and "opcode" in line.lower()


class CsvColumns:
    def __init__(self, header: str) -> None:
        found = _HEADER().search(header)
        self._delimiter = (found[1] or found[2]) if found else ","
        self._names = [name.lower() for name in self._cells(header)]

    def _cells(self, line: str) -> list[str]:
        import csv

        try:
            return [cell.strip() for cell in next(csv.reader([line], delimiter=self._delimiter, skipinitialspace=True))]
        except csv.Error:
            return []

    def row(self, line: str) -> dict[str, str] | None:
        """The `words` and `address` of a row, or None if its encoding is not whole dwords."""
        cells = dict(zip(self._names, self._cells(line), strict=False))
        words, address = cells.get("binary encoding", ""), cells.get("address", "")
        if not _WORDS().fullmatch(words):
            return None
        return {"words": words, "address": address if _ADDRESS().fullmatch(address) else ""}
