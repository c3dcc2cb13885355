! gfortran $(pkg-config --variable=fortran_module hipc) sort.f90 $(pkg-config --libs hipc)
program sort
  use hipc
  implicit none
  real(c_double), target :: keys(4) = [3.0d0, -1.0d0, 2.0d0, 0.5d0]
  integer(c_int64_t), parameter :: n = size(keys)
  type(c_ptr) :: context, plan, on_device

  call check(hipc_context_create(context))
  call check(hipc_radix_sort_plan_create(plan, context, hipc_radix_sort_params_t(max_items=n, key_type=HIPC_F64)))
  call check(hipc_malloc(context, on_device, c_sizeof(keys)))
  call check(hipc_copy(context, on_device, c_loc(keys), c_sizeof(keys)))
  call check(hipc_radix_sort(plan, on_device, on_device, c_null_ptr, c_null_ptr, n))
  call check(hipc_copy(context, c_loc(keys), on_device, c_sizeof(keys)))
  call hipc_plan_destroy(plan)
  call hipc_context_destroy(context)
  print '(4f5.1)', keys

contains

  subroutine check(status)
    integer(c_int32_t), intent(in) :: status
    character(len=512, kind=c_char) :: message
    integer(c_size_t) :: length
    if (status == HIPC_OK) return
    length = hipc_last_error(message, len(message, c_size_t))
    error stop message(:length)
  end subroutine
end program
