"""The keys and types that the HSA runtime expects in a program's metadata. Other keys may hold anything."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from isa_db.asm.directives.blocks import closest
from isa_db.asm.metadata_yaml import MetadataError, Scalar, YamlNode, untagged
from isa_db.codec.refusal import either


class _List(NamedTuple):
    item: "_Type"
    length: int | None = None


class _Map(NamedTuple):
    title: str
    #: For each key that it must have, an example of a value.
    required: Mapping[str, str]
    types: Mapping[str, "_Type"]


#: A list is of the strings to choose from.
_Type = type | list[str] | _List | _Map

_NAMES = {int: "an integer", bool: "true or false", str: "a string", float: "a float", list: "a list", dict: "a map"}
_HIDDEN = (
    *(f"{name}_{axis}" for name in ("block_count", "group_size", "remainder", "global_offset") for axis in "xyz"),
    *("none", "grid_dims", "printf_buffer", "hostcall_buffer", "heap_v1", "default_queue", "completion_action"),
    *("multigrid_sync_arg", "dynamic_lds_size", "private_base", "shared_base", "queue_ptr"),
)
_KINDS = ["by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue"]
_MOST_CHOICES_TOLD = 7

_ARGUMENT = _Map(
    "argument",
    {".size": "8", ".offset": "0", ".value_kind": "global_buffer"},
    {
        **dict.fromkeys((".name", ".type_name"), str),
        **dict.fromkeys((".size", ".offset", ".pointee_align"), int),
        **dict.fromkeys((".is_const", ".is_restrict", ".is_volatile", ".is_pipe"), bool),
        **{key: ["read_only", "write_only", "read_write"] for key in (".access", ".actual_access")},
        ".address_space": ["global", "constant", "local", "private", "generic", "region"],
        ".value_kind": [*_KINDS, *(f"hidden_{name}" for name in _HIDDEN)],
    },
)
_KERNEL_NUMBERS = {
    ".kernarg_segment_size": "8",
    ".kernarg_segment_align": "8",
    ".group_segment_fixed_size": "0",
    ".private_segment_fixed_size": "0",
    ".wavefront_size": "64",
    ".sgpr_count": "16",
    ".vgpr_count": "8",
    ".max_flat_workgroup_size": "256",
}
_KERNEL = _Map(
    "kernel",
    {".name": "NAME", ".symbol": "NAME.kd", **_KERNEL_NUMBERS},
    {
        **dict.fromkeys((".name", ".symbol", ".vec_type_hint", ".device_enqueue_symbol"), str),
        **dict.fromkeys((*_KERNEL_NUMBERS, ".sgpr_spill_count", ".vgpr_spill_count"), int),
        **dict.fromkeys((".workgroup_processor_mode", ".uniform_work_group_size"), int),
        **dict.fromkeys((".reqd_workgroup_size", ".workgroup_size_hint", ".cluster_dims"), _List(int, 3)),
        ".language": ["OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"],
        ".language_version": _List(int, 2),
        ".uses_dynamic_stack": bool,
        ".args": _List(_ARGUMENT),
    },
)
_ROOT = _Map(
    "metadata",
    {"amdhsa.version": "[1, 2]", "amdhsa.kernels": "[]"},
    {"amdhsa.version": _List(int, 2), "amdhsa.printf": _List(str), "amdhsa.kernels": _List(_KERNEL)},
)


def hsa_mistakes(root: YamlNode) -> Iterator[MetadataError]:
    """As in LLVM, a string that spells the number or truth value that is expected becomes one."""
    return _check(root, _ROOT, "the metadata")


def _check(node: YamlNode, expected: _Type, name: str) -> Iterator[MetadataError]:
    value = node.value
    if isinstance(expected, _Map):
        yield from _check_map(node, value, expected) if isinstance(value, dict) else [_mistyped(node, dict, name)]
    elif isinstance(expected, _List):
        if not isinstance(value, list):
            yield _mistyped(node, list, name)
            return
        if expected.length not in (None, len(value)):
            yield _miscounted(node, value, expected.length or 0, name)
        for item in value:
            yield from _check(item, expected.item, f"an item of {name}")
    elif isinstance(expected, list):
        if value not in expected:
            close = closest(node.text, expected, 2, 0.5)
            choices = either(expected[:_MOST_CHOICES_TOLD] + ["a hidden_ kind"] * (len(expected) > _MOST_CHOICES_TOLD))
            yield node.error("metadata-value", f"{name} is {choices}, not {node.text[:40]}", "", close or expected[:1])
    elif type(value) is not expected:
        if isinstance(value, str) and type(converted := untagged(value)) is expected:
            node.value = converted
        else:
            yield _mistyped(node, expected, name)


def _miscounted(node: YamlNode, items: list[YamlNode], length: int, name: str) -> MetadataError:
    message, start = f"{name} takes {length} numbers, not {len(items)}", node.span[0]
    if node.text != "[" or not (end := node.location.text.find("]", start) + 1):
        return node.error("metadata-value", message)
    filler = "1" if length == 3 else "0"  # three are sizes, and two a version
    fixed = f"[{', '.join([*(it.text for it in items), *[filler] * length][:length])}]"
    return replace(node, span=(start, end)).error("metadata-value", message, "", [fixed])


def _mistyped(node: YamlNode, expected: type, name: str) -> MetadataError:
    value, help, replacements = node.value, "", []
    is_scalar = not isinstance(value, list | dict)
    if expected is str and is_scalar:
        help, replacements = "Even in quotes it is read so; the tag !str keeps it a string.", [f"!str {node.text}"]
    elif expected is bool and is_scalar:
        replacements = ["false" if str(value).lower() in ("0", "false", "no", "n", "off") else "true"]
    elif expected is int and isinstance(value, float | bool) and abs(value) < 2**64:
        replacements = [str(int(value))]
    elif expected is int and isinstance(value, str):
        help = "Symbols and expressions are not worked out in metadata. A macro can put a number in, with .altmacro."
    elif expected is list and is_scalar:
        replacements = [f"[{node.text}]"]
    elif expected is list:
        help = "Start each item with a dash."
    found = "empty" if value in (None, []) else _NAMES[type(value)]
    message = f"{name} must be {_NAMES[expected]}, but is {found}"
    return (node if is_scalar else node.key or node).error("metadata-value", message, help, replacements)


def _check_map(node: YamlNode, entries: Mapping[Scalar, YamlNode], expected: _Map) -> Iterator[MetadataError]:
    others = {key: it.key for key, it in entries.items() if isinstance(key, str) and key not in expected.types}
    missing = []
    for key in (key for key in expected.required if key not in entries):
        close = closest(key, [it for it in others if len(it) < 2 * len(key)], 1, 0.85)
        if close and (misspelt := others.pop(close[0])):
            yield misspelt.error("metadata-key", f"the {expected.title} has {close[0]}, but needs {key}", "", [key])
        else:
            missing.append(key)
    if missing:
        yield _lacking(node, entries, expected, missing)
    for name, value in entries.items():
        if isinstance(name, str) and name in expected.types:
            yield from _check(value, expected.types[name], name)


def _lacking(node: YamlNode, entries: Mapping[Scalar, YamlNode], expected: _Map, keys: list[str]) -> MetadataError:
    """The fix puts the keys before the first one that the map has."""
    name = entries[".name"].text if ".name" in entries else "NAME"
    added = [f"{key}: {expected.required[key].replace('NAME', name)}" for key in keys]
    message = f"the {expected.title} lacks {', '.join(keys)}"
    help = f"Add {', '.join(added)}, with your own values."
    if not (first := next((it.key for it in entries.values()), None)):
        return node.error("metadata-key", message, help)
    separator = ", " if node.text == "{" else "\n" + " " * first.span[0]
    return first.error("metadata-key", message, help, [separator.join([*added, first.text])])
