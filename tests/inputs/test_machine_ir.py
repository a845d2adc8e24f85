import re

import pytest

import isa_db
from isa_db.inputs.pastes import looks_like_code

BROADCAST = "$vgpr1 = V_MOV_B32_dpp undef $vgpr1(tied-def 0), $vgpr2, 323, 12, 15, 0, implicit $exec"
KERNEL = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global float *p, global double *d, global long *l, global int *q, global half2 *h, int n) {
  int i = __builtin_amdgcn_workitem_id_x();
  p[i] = __builtin_fmaf(-p[i + 1], __builtin_fabsf(p[i + 2]), 3.3f) / p[i + 3];
  d[i] = -d[i + 1] * 3.0 + 0.5;
  l[i] = l[i + 1] * l[i + 2] - n;
  h[i] = h[i + 1].yx * -h[i + 2] + h[i + 3];
  q[i] = q[i + 1] / n + ((q[i + 2] >> 8) & 255) + (q[i + 3] >> 16);
  q[i + 99] = __builtin_amdgcn_update_dpp(0, q[i + 4], 0x111, 15, 15, 1) + q[i + 5];
}
"""


def test_the_control_that_a_target_lacks_is_named():
    text = f"pkg> error: Illegal instruction detected: Invalid dpp_ctrl value\npkg> renamable {BROADCAST}"
    vega, rdna = isa_db.encode(text, ["gfx900", "gfx1030"])
    assert not looks_like_code(text)
    assert [it.text for it in vega.instructions] == ["v_mov_b32_dpp v1, v2 row_bcast:31 row_mask:0xc bank_mask:0xf"]
    [error] = [it for it in rdna.diagnostics if it.severity == "error"]
    assert (error.line, error.column, "row_bcast" in error.message, "gfx1030" in error.message) == (2, 6, True, True)


@pytest.mark.parametrize("target", ["gfx803", "gfx90a", "gfx1100"])
def test_a_function_translates_to_what_llc_makes_of_it(target, run, tmp_path):
    (tmp_path / "k.cl").write_text(KERNEL)
    run(f"clang-22 --target=amdgcn-amd-amdhsa -mcpu={target} -nogpulib -O2 -S -emit-llvm k.cl")
    listed = re.findall(r"encoding: \[(0x[\w,]+)\]", run(f"llc-22 -mcpu={target} -show-mc-encoding -o - k.ll"))
    [result] = isa_db.encode(run(f"llc-22 -mcpu={target} -print-after=branch-relaxation -filetype=null k.ll"), [target])
    assert len(result.instructions) > 60 and not [it for it in result.diagnostics if it.severity == "error"]
    assert {it.code for it in result.instructions} <= {bytes.fromhex(re.sub("0x|,", "", it)) for it in listed}


def test_virtual_registers_get_real_ones():
    text = (
        "- instruction: %3:vgpr_32 = V_ADD_F32_e64 1, %1:sreg_32, 0, %2:sreg_32, 0, 0, implicit $mode, implicit $exec"
    )
    vega, rdna = isa_db.encode(text, ["gfx900", "gfx1030"])
    assert "constant-bus" in [it.code for it in vega.diagnostics]
    assert re.fullmatch(r"v_add_f32_e64 v\d+, -s\d+, s\d+", rdna.instructions[0].text)


def test_other_instructions_are_named():
    text = "$vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 0, 0, implicit $exec :: (load (s32), addrspace 1)"
    lacks, has = (result.diagnostics[0] for result in isa_db.encode(text, ["gfx803", "gfx900"]))
    assert (lacks.code, has.code) == ("instruction-unavailable", "machine-ir")
    assert "global_load_dword" in lacks.message and "global_load_dword" in has.message


def test_assembly_in_capitals_is_not_machine_ir():
    assert isa_db.encode("V_ADD_F32 %0, %1, %2 ; implicit", ["gfx900"])[0].instructions
