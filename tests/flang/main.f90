! Names each kernel whose result is not that of strict code.
program main
  use, intrinsic :: ieee_arithmetic
  use kernels
  implicit none
  real :: x(1024), y(1024), exact(1024)
  real, volatile :: one
  real(8) :: a(1024), ones(1024)
  integer :: i

  x = [(i / 256.0, i = 1, size(x))]
  call squash_all(x, y)
  do i = 1, size(x)
    one = x(i)
    exact(i) = real(tanh(real(one, 8)))
  end do
  if (any(abs(y - exact) > 5 * spacing(exact))) stop 1
  print '(z8)', iparity(transfer(y, [0]))

  ! One by one, each 1 is lost.
  ones = 1
  a = 1
  a(1) = 1d17
  if (total(a) /= 1d17) print '(a)', 'total'
  if (dot(a, ones) /= 1d17) print '(a)', 'dot'
  if (in_order(a, ones) /= 1d17) print '(a)', 'in_order'
  if (in_pairs(a, ones) /= 1d17) print '(a)', 'in_pairs'
  if (in_parallel(a) /= 1d17) print '(a)', 'in_parallel'
  if (.not. is_strict(49d0, ieee_value(1d0, ieee_quiet_nan), 1d30, (1d200, 1d200))) stop 2
end program
