// A kernel in the style of hand-written libraries: registers are named by symbols, and macros and repetitions unroll
// the loops. It is only for timing the assembler, and computes nothing of use.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"

.macro default name, value
  .ifndef \name
    \name = \value
  .endif
.endm

.macro allocate counter, name, count=1, alignment=1
  \counter = (\counter + \alignment - 1) / \alignment * \alignment
  \name = \counter
  \counter = \counter + \count
  .if \counter > 256
    .error "out of registers"
  .endif
.endm

default channels, 8
default filter, 3
default rows, 6
default columns, 4

scalars = 0
vectors = 0
allocate scalars, arguments, 2
allocate scalars, input, 4, 4
allocate scalars, output, 4, 4
allocate scalars, weights, 16, 4
.irp name, stride, step, left
  allocate scalars, \name
.endr
allocate vectors, lane
allocate vectors, address
allocate vectors, pixels, (rows+filter)*(columns+filter), 2
allocate vectors, sums, rows*columns, 2

.macro load_row row, count
  loaded = 0
  .rept \count
    .if loaded + 2 <= \count && (\row * \count + loaded) % 2 == 0
      first = pixels + \row * \count + loaded
      buffer_load_dwordx2 v[first:first+1], v[address], s[input:input+3], s[step] offen offset:4*loaded
      loaded = loaded + 2
    .elseif loaded < \count
      buffer_load_dword v[pixels+\row*\count+loaded], v[address], s[input:input+3], s[step] offen offset:4*loaded
      loaded = loaded + 1
    .endif
  .endr
  s_add_u32 s[step], s[step], s[stride]
.endm

.macro multiply sum, pixel, weight, is_first=0
  .if \is_first
    v_mul_f32 v[sums+\sum], s[weights+\weight], v[pixels+\pixel]
  .else
    v_fmac_f32 v[sums+\sum], s[weights+\weight], v[pixels+\pixel]
  .endif
.endm

.macro convolve channel
  s_load_dwordx16 s[weights:weights+15], s[arguments:arguments+1], 64*\channel
  y = 0
  .rept rows + filter
    load_row y, (columns+filter)
    y = y + 1
  .endr
  s_waitcnt vmcnt(0) lgkmcnt(0)
  tap = 0
  .rept filter * filter
    place = 0
    .rept rows * columns
      source = (place / columns + tap / filter) * (columns + filter) + place % columns + tap % filter
      multiply place, source, ((tap+\channel)%16), is_first=((\channel|tap)==0)
      place = place + 1
    .endr
    tap = tap + 1
  .endr
.endm

.text
.globl convolution
.p2align 8
.type convolution,@function
convolution:
  s_load_dwordx8 s[input:input+7], s[arguments:arguments+1], 0
  v_lshlrev_b32 v[address], 2, v[lane]
.Lagain:
  channel = 0
  .rept channels
    convolve channel
    channel = channel + 1
  .endr
  s_sub_u32 s[left], s[left], 1
  s_cbranch_scc0 .Lagain
  place = 0
  .rept rows * columns
    buffer_store_dword v[sums+place], v[address], s[output:output+3], 0 offen offset:4*place
    place = place + 1
  .endr
  s_endpgm
.size convolution, . - convolution

.rodata
.p2align 6
.amdhsa_kernel convolution
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
  .amdhsa_accum_offset (vectors + 3) / 4 * 4
.end_amdhsa_kernel

.altmacro
.macro metadata sgprs, vgprs
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: convolution, .symbol: convolution.kd, .sgpr_count: \sgprs, .vgpr_count: \vgprs, .wavefront_size: 64,
     .kernarg_segment_size: 544, .kernarg_segment_align: 16, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .max_flat_workgroup_size: 256}
.end_amdgpu_metadata
.endm
metadata %scalars, %vectors
