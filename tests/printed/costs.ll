define void @f(<8 x float> %v, <8 x half> %h, float %x) {
  %add = fadd <8 x float> %v, %v
  %halves = fadd <8 x half> %h, %h
  %exact = fdiv float 1.0, %x
  %reciprocal = fdiv arcp afn float 1.0, %x
  %floor = call <8 x float> @llvm.floor.v8f32(<8 x float> %v)
  %sine = call <8 x float> @llvm.sin.v8f32(<8 x float> %v)
  %ordered = call float @llvm.vector.reduce.fadd.v8f32(float %x, <8 x float> %v)
  %tree = call reassoc float @llvm.vector.reduce.fadd.v8f32(float %x, <8 x float> %v)
  ret void
}
