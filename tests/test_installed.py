"""Each kind of job, through a real process. tools/check_install.sh runs this against an installed copy too."""

import json
import os
import subprocess
import sys

import httpx2
import pytest

from tools.servers import CHECKOUT

#: Its load has no wait. The bytes below are llvm-mc-22's.
KERNEL = """
.macro load register
  s_load_dword \\register, s[0:1], 0
.endm
.globl k
.type k,@function
k: load s2
  s_mov_b32 s3, s2
  s_endpgm
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 1
  .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels: []
.end_amdgpu_metadata
"""


def gfxlens(folder, *arguments):
    installed = os.environ.get("GFXLENS_COMMAND")
    command = [installed] if installed else [sys.executable, "-m", "app"]
    done = subprocess.run([*command, *arguments], cwd=folder if installed else CHECKOUT, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


def test_a_program_is_assembled_listed_checked_and_ported(tmp_path):
    source, code_object = tmp_path / "k.s", tmp_path / "k.o"
    source.write_text(KERNEL)
    gfxlens(tmp_path, "mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj", source, "-o", code_object)
    assert "c0020080 00000000" in gfxlens(tmp_path, "decode", code_object).stdout
    [checked] = json.loads(gfxlens(tmp_path, "check", "--json", code_object).stdout)["results"]
    assert "missing-wait" in [it["code"] for it in checked["diagnostics"]]
    assert "encode differently" in gfxlens(tmp_path, "port", code_object, "-t", "gfx1030").stdout


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/?q=v_mov_b32_dpp+v0,+v1+row_shr:1&target=gfx900", "7e0002fa"),
        ("/instructions?q=byte+permute", "v_perm_b32"),
        ("/instructions/v_mfma_f32_4x4x1f32?target=gfx908", "/matrix.csv"),
        ("/descriptors/buffer?data=00000000+00000000+00000000+11027000&target=gfx1030", "OOB_SELECT"),
        ("/export?target=gfx900", "s_endpgm"),
        ("/docs", "swagger"),
    ],
)
def test_the_pages_are_served(server, path, shown):
    assert shown in httpx2.get(server + path, timeout=60).raise_for_status().text
