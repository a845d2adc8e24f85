"""The attributes by which a function of LLVM IR names its own processor and wave size. They win over llc's flags."""

import re

from isa_db.targets import wave_sizes

_WAVE64 = "+wavefrontsize64"
#: With the rest of its line, which is one group of attributes or the head of one function.
_NAMING_A_PROCESSOR = re.compile(r'^(?:attributes|\s*define|\s*declare) .*"target-cpu"\s*=\s*"([^"]*)".*', re.M)
_PROCESSOR = re.compile(r'("target-cpu"\s*=\s*")[^"]*')
_FEATURES = re.compile(r'("target-features"\s*=\s*")([^"]*)')
#: Features that a user chooses. Clang writes the others only to spell out what the processor has.
_SETTING = re.compile("[+-](xnack|sramecc|cumode|tgsplit|precise-memory)")


def other_processors(source: str, target: str) -> list[str]:
    return sorted(set(_NAMING_A_PROCESSOR.findall(source)) - {target})


def retargeted(source: str, target: str) -> str:
    """The IR, line for line, with `target` in place of each other processor and without that one's features."""

    def retarget(line: re.Match[str]) -> str:
        if line[1] == target:
            return line[0]
        # Before gfx10, 64 lanes are no choice.
        keeps_wave64 = re.match(r"gfx1\d", line[1]) and 64 in wave_sizes(target)

        def settings(found: re.Match[str]) -> str:
            kept = [it for it in found[2].split(",") if _SETTING.fullmatch(it) or (it == _WAVE64 and keeps_wave64)]
            return found[1] + ",".join(kept)

        return _FEATURES.sub(settings, _PROCESSOR.sub(rf"\g<1>{target}", line[0]))

    return _NAMING_A_PROCESSOR.sub(retarget, source)


def wave64_functions(source: str) -> set[str]:
    marks = {_WAVE64, *re.findall(r"^attributes (#\d+) = .*\+wavefrontsize64", source, re.M)}
    definitions = re.findall(r'^\s*define [^@\n]*@"?([^("\n]+)(.*)', source, re.M)
    return {name for name, rest in definitions if marks & set(re.findall(r"#\d+|\+wavefrontsize64", rest))}
