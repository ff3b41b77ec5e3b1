%node = type { %node*, float }

define float @second(%node* %n) {
  %link = getelementptr %node, %node* %n, i64 0, i32 0
  %next = load %node*, %node** %link, align 8
  %cast = bitcast %node* %next to float*
  %value = load float, float* %cast, align 4
  ret float %value
}
