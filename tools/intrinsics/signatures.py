"""The names and types of one LLVM release's amdgcn intrinsics, read from its development files."""

import json
import re
import subprocess
from dataclasses import dataclass
from typing import Any

from tools.intrinsics.cache import remembered

PREFIX = "llvm.amdgcn."

#: A type as an overload suffix spells it (`v4f32`, `p1`), or the number of the overloaded type that it takes.
Type = str | int


@dataclass(frozen=True, slots=True)
class Signature:
    #: Without the prefix.
    name: str
    results: list[Type]
    parameters: list[Type]
    #: The positions of the parameters that must be constants.
    immediates: list[int]
    #: What each overloaded type may be: any, anyint, anyfloat, anyvector or anyptr.
    overloaded: list[str]


def _signature(key: str, records: dict[str, Any]) -> dict[str, Any]:
    record = records[key]
    overloaded: list[str] = []

    def type_of(reference: dict[str, str]) -> Type:
        described = records[reference["def"]]
        if "LLVMMatchType" in described["!superclasses"]:
            return int(described["Number"])
        if kind := re.fullmatch(r"llvm_(any\w*)_ty", reference["def"]):
            overloaded.append(kind[1])
            return len(overloaded) - 1
        if described["VT"]["def"] == "iPTR":
            space = described["AddrSpace"] if "AddrSpace" in described else [*described["Sig"], 0][1]
            return f"p{space}"
        return str(described["VT"]["def"])

    properties = [records[reference["def"]] for reference in record["IntrProperties"]]
    return {
        "name": key.removeprefix("int_amdgcn_").replace("_", "."),
        "results": [type_of(reference) for reference in record["RetTypes"]],
        "parameters": [type_of(reference) for reference in record["ParamTypes"]],
        "immediates": sorted(each["ArgNo"] - 1 for each in properties if "ImmArg" in each["!superclasses"]),
        "overloaded": overloaded,
    }


def include_directory(release: int) -> str:
    return subprocess.check_output([f"llvm-config-{release}", "--includedir"], text=True).strip()


def signatures(release: int) -> dict[str, Signature]:
    program = f"llvm-tblgen-{release}"

    def dump(_: list[str]) -> list[Any]:
        include = include_directory(release)
        command = [program, "--dump-json", "-I", include, f"{include}/llvm/IR/Intrinsics.td"]
        records = json.loads(subprocess.check_output(command))
        keys = [key for key in records["!instanceof"]["Intrinsic"] if key.startswith("int_amdgcn_")]
        return [[_signature(key, records) for key in keys]]

    return {each["name"]: Signature(**each) for each in remembered(program, "", ["amdgcn"], dump)["amdgcn"]}
