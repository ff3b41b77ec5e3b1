! Sunlight through layers of cloud. Fast math makes it quicker, and loses the test for a failed sensor.
module light
  implicit none
contains
  elemental real function transmitted(depth, angle)
    real, intent(in) :: depth, angle
    transmitted = exp(-depth / cos(angle))
  end function
end module

program main
  use, intrinsic :: ieee_arithmetic
  use light
  implicit none
  integer, parameter :: n = 4096
  real :: depth(n), angle(n), total, start, finish
  integer :: i

  depth = [(3.0 * i / n, i = 1, n)]
  angle = [(1.2 * i / n, i = 1, n)]
  total = 0
  call cpu_time(start)
  do i = 1, 10000
    depth(1) = mod(i, 2)
    total = total + sum(transmitted(depth, angle)) / n
  end do
  call cpu_time(finish)
  print '(a, f5.3, a, f5.3, a)', 'mean ', total / 10000, ' in ', finish - start, ' s'

  depth(7) = ieee_value(total, ieee_quiet_nan)
  depth = transmitted(depth, angle)
  print '(i0, a)', count(depth /= depth), ' failed sensor'
end program
