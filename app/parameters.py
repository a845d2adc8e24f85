"""Query strings and forms, as the API and the pages both read them."""

from urllib.parse import parse_qsl

from isa_db import RequestError

Pairs = list[tuple[str, str]]

_MOST_PARAMETERS = 200
_SWITCHES = {"true": True, "1": True, "on": True, "yes": True, "false": False, "0": False, "off": False, "no": False}


def pairs(encoded: bytes) -> Pairs:
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_PARAMETERS)
    except UnicodeDecodeError:
        raise RequestError("not-utf-8", "the parameters are not UTF-8") from None
    except ValueError:
        raise RequestError("bad-parameter", f"there are more than {_MOST_PARAMETERS} parameters") from None


def switch(name: str, text: str) -> bool | None:
    """An empty value leaves the choice open."""
    if text and text.lower() not in _SWITCHES:
        raise bad_value(name, text, "true or false")
    return _SWITCHES.get(text.lower())


def wave(text: str) -> int | None:
    if text not in ("", "32", "64"):
        raise bad_value("wave", text, "32 or 64")
    return int(text) if text else None


def whole_number(name: str, text: str) -> int | None:
    if text and not (text.isdecimal() and len(text) < 12):
        raise bad_value(name, text, "a whole number")
    return int(text) if text else None


def symbols(definitions: list[str]) -> dict[str, int]:
    """Each is NAME=VALUE, as for llvm-mc's --defsym."""
    found = {}
    for definition in definitions:
        name, _, value = (part.strip() for part in definition.partition("="))
        digits = value.removeprefix("-")
        try:
            found[name] = int(value, 8 if digits.isdigit() and digits[0] == "0" else 0)
        except ValueError:
            raise bad_value("a symbol", definition, "NAME=INTEGER") from None
    return found


def bad_value(name: str, text: str, wanted: str) -> RequestError:
    return RequestError("bad-parameter", f"{name} must be {wanted}, not {text[:40]!r}")
