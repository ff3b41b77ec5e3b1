; RUN(EARLY): -passes=amdgpu-propagate-attributes-early
; RUN(LATE): -passes=amdgpu-propagate-attributes-late
; RUN(LATE): -passes=amdgpu-propagate-attributes-late,amdgpu-propagate-attributes-late
target triple = "amdgcn-amd-amdhsa"

$inline = comdat any

; LATE: @table = global ptr @in_table
@table = global ptr @in_table

; EARLY: define internal void @leaf() "amdgpu-waves-per-eu"="2,4" "target-features"="+dpp,+wavefrontsize32,-wavefrontsize64" {
; LATE: define internal void @leaf() "amdgpu-waves-per-eu"="2,4" "target-features"="+dpp,+wavefrontsize32,-wavefrontsize64" {
define internal void @leaf() "target-features"="+wavefrontsize64,+dpp" {
  ret void
}

; EARLY: define internal void @recursive() "target-features"="-wavefrontsize32,+wavefrontsize64" {
; LATE: define internal void @recursive() {{.*}}+wavefrontsize32
; LATE-NEXT: call void @recursive()
define internal void @recursive() "amdgpu-waves-per-eu"="1,1" {
  call void @recursive()
  ret void
}

; EARLY: define void @exported() {{.*}}+wavefrontsize32
; LATE: define void @exported() {
; LATE-NEXT: call void @[[HELPER:helper\.[0-9]+]]()
define void @exported() {
  call void @helper()
  ret void
}

; LATE: define internal void @helper() {{.*}}+wavefrontsize32
define internal void @helper() {
  ret void
}

; EARLY: define internal void @in_table() {
; LATE: define internal void @in_table() {
define internal void @in_table() {
  ret void
}

; LATE: define internal void @passed() {{.*}}+wavefrontsize32
define private void @passed() {
  ret void
}

; LATE: define weak void @replaceable() {
define weak void @replaceable() {
  ret void
}

; LATE: define internal void @inline() "amdgpu-waves-per-eu"="2,4" "target-features"="+wavefrontsize32,-wavefrontsize64" align 4 {
define linkonce_odr void @inline() comdat align 4 {
  ret void
}

; LATE: declare void @elsewhere(ptr){{$}}
declare void @elsewhere(ptr)

; LATE-LABEL: @narrow(
; LATE-NEXT: call void @leaf()
; LATE-NEXT: call void @recursive()
; LATE-NEXT: call void @[[EXPORTED:exported\.[0-9]+]]()
; LATE-NEXT: call void @[[IN_TABLE:in_table\.[0-9]+]]()
; LATE-NEXT: call void @passed()
; LATE-NEXT: call void @elsewhere(ptr @[[PASSED:passed\.[0-9]+]])
; LATE-NEXT: call void @replaceable()
; LATE-NEXT: call void @inline()
define amdgpu_kernel void @narrow() "target-cpu"="gfx1030" "amdgpu-waves-per-eu"="2,4" {
  call void @leaf()
  call void @recursive()
  call void @exported()
  call void @in_table()
  call void @passed()
  call void @elsewhere(ptr @passed)
  call void @replaceable()
  call void @inline()
  ret void
}

; LATE-LABEL: @wide(
; LATE-NEXT: call void @[[WIDE:recursive\.[0-9]+]]()
define amdgpu_kernel void @wide() "target-cpu"="gfx1030" "target-features"="+wavefrontsize64" {
  call void @recursive()
  ret void
}

; Kernels that agree share a version.
; LATE-LABEL: @also_wide(
; LATE-NEXT: call void @[[WIDE]]()
define amdgpu_kernel void @also_wide() "target-cpu"="gfx90a" {
  call void @recursive()
  ret void
}

; LATE: define internal void @[[WIDE]]() "target-features"="-wavefrontsize32,+wavefrontsize64" {
; LATE-NEXT: call void @[[WIDE]]()
; LATE: define internal void @[[EXPORTED]]() {{.*}}+wavefrontsize32
; LATE-NEXT: call void @helper()
; LATE: define internal void @[[HELPER]]() {
; LATE: define internal void @[[IN_TABLE]]() {{.*}}+wavefrontsize32
; LATE: define private void @[[PASSED]]() {
; LATE-NOT: define
