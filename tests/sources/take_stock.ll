; Takes items from a stock that must not go below zero.
; RDNA2-LABEL: take_stock:
; RDNA2: global_atomic_csub {{.*}} glc
; RDNA2-NOT: global_atomic_cmpswap
define amdgpu_cs float @take_stock(ptr addrspace(1) %stock, i32 %wanted) {
  %had = call i32 @llvm.amdgcn.global.atomic.csub.p1(ptr addrspace(1) %stock, i32 %wanted)
  %bits = bitcast i32 %had to float
  ret float %bits
}

declare i32 @llvm.amdgcn.global.atomic.csub.p1(ptr addrspace(1), i32)
