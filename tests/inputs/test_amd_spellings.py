import pytest

import isa_db


@pytest.mark.parametrize(
    ("target", "line", "fixed"),
    [
        ("gfx900", "s_load_dword s0, s[0:1], 0 glc:1", "s_load_dword s0, s[0:1], 0 glc"),
        ("gfx900", "s_load_dword s0, s[0:1], 0 glc:0", "s_load_dword s0, s[0:1], 0"),
        (
            "gfx900",
            "buffer_load_dword v0, v1, s[0:3], 0 slc:1 glc:1 offset:1 offen:1",
            "buffer_load_dword v0, v1, s[0:3], 0 offen offset:1 slc glc",
        ),
        ("gfx1100", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS, 0, 0)", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"),
        ("gfx900", "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP, 0)", "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)"),
        ("gfx1200", "s_wait_alu { vm_vsrc: 0 }", "s_wait_alu depctr_vm_vsrc(0)"),
        ("gfx1200", "s_wait_alu {va_vdst:1, sa_sdst:0}", "s_wait_alu depctr_va_vdst(1) depctr_sa_sdst(0)"),
        ("gfx1100", "s_delay_alu instid0(INSTID_SALU_CYCLE_1)", "s_delay_alu instid0(SALU_CYCLE_1)"),
        ("gfx900", "s_mov_b64 ttmp0, 0", "s_mov_b64 ttmp[0:1], 0"),
        ("gfx900", "s_load_dwordx2 ttmp0, ttmp2, 0x0 glc:1", "s_load_dwordx2 ttmp[0:1], ttmp[2:3], 0x0 glc"),
        (
            "gfx1030",
            "tbuffer_load_format_x v0, v0, s[0:3], 0 offen format:[BUF_FMT_32_FLOAT]",
            "tbuffer_load_format_x v0, v0, s[0:3], 0 format:[BUF_FMT_32_FLOAT] offen",
        ),
    ],
)
def test_the_fix_is_what_llvm_takes(target, line, fixed, run, tmp_path):
    [error] = isa_db.encode(line, [target])[0].diagnostics
    [instruction] = isa_db.encode(error.fixes[0].text, [target])[0].instructions
    (tmp_path / "k.s").write_text(fixed)
    listed = ",".join(f"{byte:#04x}" for byte in instruction.code)
    assert f"[{listed}]" in run(f"llvm-mc-22 -triple=amdgcn -mcpu={target} -show-encoding k.s")


def test_the_cause_names_the_tools():
    [error] = isa_db.encode("s_wait_alu { vm_vsrc: 0 }", ["gfx1200"])[0].diagnostics
    assert (error.code, "SP3" in error.message, error.fixes[0].exact) == ("amd-spelling", True, True)
