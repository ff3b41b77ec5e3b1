module kernels
  implicit none
contains
  elemental real function squash(x)
    real, intent(in) :: x
    squash = tanh(x)
  end function

  subroutine squash_all(x, y)
    real, intent(in) :: x(:)
    real, intent(out) :: y(:)
    y = squash(x)
  end subroutine

  real(8) function Total(a)
    real(8), intent(in) :: a(:)
    total = sum(a)
  end function

  real(8) function dot(a, b)
    real(8), intent(in) :: a(:), b(:)
    dot = dot_product(a, b)
  end function

  real(8) function in_order(a, b) result(s)
    real(8), intent(in) :: a(:), b(:)
    integer :: i
    s = 0
    do i = 1, size(a)
      s = (s + a(i)) + b(i)
    end do
  end function

  real(8) function in_pairs(a, b) result(s)
    real(8), intent(in) :: a(:), b(:)
    integer :: i
    s = 0
    do i = 1, size(a)
      s = s + (a(i) + b(i)) + b(i)
    end do
  end function

  real(8) function in_parallel(a) result(s)
    real(8), intent(in) :: a(1024)
    integer :: i
    s = 0
    !$omp parallel do reduction(+:s) num_threads(1)
    do i = 1, size(a)
      s = s + a(i)
    end do
  end function

  ! Each of these is false under plain fast math.
  logical function is_strict(x, nan, big, z)
    real(8), intent(in) :: x, nan, big
    complex(8), intent(in) :: z
    is_strict = nan /= nan .and. x / 49 == 1 .and. (x + big) - big == 0 .and. z / conjg(z) == (0, 1)
    is_strict = is_strict .and. tiny(x) / x > 0
  end function
end module
