; RUN: hone llc -mcpu=gfx90a %s -o %t.s && FileCheck %s -DID=gfx90a:sramecc-:xnack+ < %t.s
; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -mattr=-sramecc,+xnack -filetype=obj %t.s -o %t.o
; RUN: llvm-readelf -h %t.o | FileCheck %s --check-prefix=HEADER
; RUN: hone llc -mcpu=gfx90a -filetype=obj %s -o - | llvm-readelf -h - | FileCheck %s --check-prefix=HEADER
; HEADER: Flags: 0xb3f

; The command has the last word, and gfx900 has no ECC to ask for.
; RUN: hone llc -mcpu=gfx900 -mattr=-xnack %s -o - | FileCheck %s -DID=gfx900:xnack-
; RUN: hone llc -mcpu=gfx900 -mattr=-xnack,xnack %s -o - | FileCheck %s -DID=gfx900:xnack+
; CHECK: .amdgcn_target "amdgcn-amd-amdhsa--[[ID]]"

; RUN: sed 's/+dpp/-xnack/' %s | not hone llc -mcpu=gfx90a -o - 2>&1 | FileCheck %s --check-prefix=CONFLICT
; CONFLICT: needs xnack on, and another needs it off
target triple = "amdgcn-amd-amdhsa"

; A function that names neither feature suits any setting.
define void @indifferent() "target-features"="+dpp" {
  ret void
}

define amdgpu_kernel void @particular() "target-features"="-xnack,-sramecc,+xnack" {
  call void @indifferent()
  ret void
}
