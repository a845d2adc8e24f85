import re
import shutil
import subprocess
import sys

import pytest

from isa_db.results import RequestError
from isa_db.store.lines import SPEC, SpecError
from isa_db.store.tables import names
from isa_db.targets import processors, resolve
from tests.programs import require_program


@pytest.mark.parametrize(
    ("name", "processor"),
    [
        ("tahiti", "gfx600"),
        ("VEGA20", "gfx906"),
        ("vega10", "gfx900"),
        ("Radeon RX Vega 10", "gfx902"),
        ("AMD Radeon Vega 10 Graphics", "gfx902"),
        ("AMD Radeon(TM) Vega 8 Graphics", "gfx902"),
        ("tonga", "gfx802"),
        ("CDNA 5", "gfx1250"),
        ("AMD Instinct MI455X", "gfx1250"),
        ("navi21", "gfx1030"),
        ("sienna_cichlid", "gfx1030"),
        ("MI250X", "gfx90a"),
        ("AMD Instinct™ MI300X Accelerator", "gfx942"),
        ("mi-355x", "gfx950"),
        ("RX 6800", "gfx1030"),
        ("AMD Radeon(TM) RX\u00a07900 XTX", "gfx1100"),
        ("7900xtx", "gfx1100"),
        ("W7900", "gfx1100"),
        ("AMD Radeon 780M Graphics", "gfx1103"),
        ("steam deck", "gfx1033"),
        ("gfx9", "gfx900"),
        ("GFX10_3", "gfx1030"),
        ("RDNA3", "gfx1100"),
        ("rdna 3.5", "gfx1150"),
        ("CDNA2", "gfx90a"),
        ("gfx940", "gfx942"),
        ("gfx941:sramecc+:xnack-", "gfx942"),
        ("gfx90a:xnack-", "gfx90a"),
        ("gfx90a:sramecc :xnack ", "gfx90a"),
        ("gfx906+xnack+sram-ecc", "gfx906"),
        ("hipv4-amdgcn-amd-amdhsa--gfx9-4-generic:xnack+", "gfx9-4-generic"),
    ],
)
def test_other_names_resolve_and_say_so(name, processor):
    resolved = resolve(name)
    assert resolved.processor == processor
    assert processor in resolved.note
    assert "nearest" not in resolved.note


def test_own_names_need_no_note():
    for processor in processors():
        assert resolve(processor.name) == resolve(f" {processor.name.upper()} ") == (processor.name, None)


@pytest.mark.parametrize(("name", "processor"), [("PS4", "gfx700"), ("PlayStation 5", "gfx1013")])
def test_consoles_are_only_near(name, processor):
    assert resolve(name).processor == processor
    assert "only the nearest" in resolve(name).note


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("gfx1030x", "gfx1030"),
        ("tahti", "Tahiti (gfx600)"),
        ("RX 7900 XXT", "RX 7900 XT"),
        ("strix", "Strix Halo (gfx1151)"),
        ("gfx90a:xnak-", "xnack and sramecc"),
        ("", "name a processor"),
        ("AMD Radeon Graphics", "name a processor"),
        ("AMD Radeon 600 Series", "unknown target"),
        ("x" * 1000, "longer than"),
    ],
)
def test_unknown_names_are_refused_with_advice(name, advice):
    with pytest.raises(RequestError, match=re.escape(advice)) as refusal:
        resolve(name)
    assert refusal.value.code == "unknown-target"


def test_a_processor_has_its_own_title_and_names():
    by_name = {processor.name: processor for processor in processors()}
    assert by_name["gfx908"] == ("gfx908", "gfx9", "CDNA 1", ("Arcturus",), ("MI100",))
    assert [by_name[name].title for name in ("gfx900", "gfx1030", "gfx1151")] == ["Vega", "RDNA 2", "RDNA 3.5"]


def test_every_name_that_llvm_knows_is_the_same_processor():
    def llvm(cpu):
        # A wrong .amdgcn_target makes llvm-mc state the real one.
        command = [require_program("llvm-mc-22"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}"]
        return subprocess.run(command, input='.amdgcn_target ""', capture_output=True, text=True).stderr

    cpus = set(re.findall(r"Select the (\S+) processor", llvm("help"))) - {"generic", "generic-hsa"}
    assert {cpu for cpu in cpus if cpu.startswith("gfx")} == {processor.name for processor in processors()}
    for cpu in cpus:
        if not cpu.startswith("gfx"):
            assert resolve(cpu).processor == re.findall(r"amdhsa--(\w+)", llvm(cpu))[0]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("code     Hawaii", "code     TAHITI", r"names.txt:\d+: TAHITI is already a code name"),
        ("code     Hawaii", "chip     Hawaii", r"names.txt:\d+: expected"),
        ("gfx705 ", "gfx706 ", r"names.txt:\d+: expected `PROCESSOR"),
        ("gfx705 ", "# ", "no title for gfx705"),
    ],
)
def test_mistakes_in_the_spec_are_named(tmp_path, old, new, complaint):
    shutil.copy(SPEC / "targets.txt", tmp_path)
    shutil.copy(SPEC / "glossary.txt", tmp_path)
    text = (SPEC / "names.txt").read_text(encoding="utf-8")
    (tmp_path / "names.txt").write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(SpecError, match=complaint):
        list(names.rows(tmp_path))


def test_resolving_does_not_import_sqlalchemy():
    processors()  # building the database does import it
    script = "import sys, isa_db.targets as t; t.resolve('navi21'); sys.exit('sqlalchemy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=SPEC.parent.parent).returncode == 0


@pytest.mark.parametrize(("name", "processor"), [("1030", "gfx1030"), ("10.3.0", "gfx1030"), ("90A", "gfx90a")])
def test_a_processor_without_its_gfx(name, processor):
    assert resolve(name) == (processor, f"Using {processor}.")


def test_a_name_inside_a_longer_one_is_the_closest():
    with pytest.raises(RequestError, match=r"closest are RX 6800 XT \(gfx1030\), Navi 21"):
        resolve("AMD Radeon RX 6800 XT (RADV NAVI21)")
