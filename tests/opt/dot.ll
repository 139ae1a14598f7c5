; RUN: rm -rf %t && mkdir %t && cd %t
; RUN: hone opt -disable-output -passes=dot-cfg,dot-dom,dot-post-dom-only %s 2>&1 | FileCheck %s --check-prefix=SAID
; RUN: FileCheck %s --check-prefix=CFG < .f.dot
; RUN: FileCheck %s --check-prefix=DOM < dom.f.dot
; RUN: FileCheck %s --check-prefix=POST < postdomonly.f.dot
; RUN: dot -Tsvg .f.dot dom.f.dot dom..._up_*.dot 2>&1 | FileCheck %s --check-prefix=DRAWN --implicit-check-not=Error

; SAID: Writing '.f.dot'...
; A name cannot choose the folder.
; SAID: Writing 'dom..._up_-{{[0-9a-f]+}}.dot'...

; CFG:      digraph "CFG for 'f' function" {
; CFG:      [[ENTRY:Node0x.]] [shape=record,{{.*}}label="{entry:\l|  br i1 %c, label %loop, label %\"\<a\|b\>\"\l|{<s0>T|<s1>F}}"];
; CFG-NEXT: [[ENTRY]]:s0 -> [[LOOP:Node0x.]];
; CFG-NEXT: [[ENTRY]]:s1 -> [[EXIT:Node0x.]];
; CFG-NEXT: [[LOOP]] [{{.*}}|{<s0>def|<s1>7}}"];
; CFG-NEXT: [[LOOP]]:s0 -> [[LOOP]];
; CFG-NEXT: [[LOOP]]:s1 -> [[EXIT]];

; DOM:         digraph "Dominator tree for 'f' function" {
; DOM:         [[ENTRY:Node0x.]] [shape=record,label="{entry:
; DOM-COUNT-2: [[ENTRY]] ->
; DOM-NOT:     ->

; POST:      label="{Post dominance root node}"
; POST-NEXT: -> [[EXIT:Node0x.]];
; POST-NEXT: [[EXIT]] [shape=record,label="{\"\<a\|b\>\"}"];

; DRAWN: &quot;&lt;a|b&gt;&quot;:</text>
; DRAWN: for &#39;../up&quot;&#39; function</text>

define void @f(i32 %n, i1 %c) {
entry:
  br i1 %c, label %loop, label %"<a|b>"
loop:
  switch i32 %n, label %loop [ i32 7, label %"<a|b>" ]
"<a|b>":
  ret void
}

define void @"../up\22"() {
  ret void
}
