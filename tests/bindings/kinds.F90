! For kinds_are_served_or_refused.sh. BINDING is 1 for mpif.h, 2 for the module mpi and 3 for mpi_f08.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__
#define CHECK_SIZE(variable) call MPI_Sizeof(variable, bytes, e); CHECK(8*bytes == storage_size(variable) .and. e == 0)

program kinds
#if BINDING == 3
    use mpi_f08
#elif BINDING == 2
    use mpi
#endif
    implicit none
#if BINDING == 1
    include 'mpif.h'
#endif
    integer(1) :: tiny = 0
    integer(8) :: long(2, 1, 1, 1, 1, 1, 2) = 0
    real :: values(3) = [1., 2., 3.], sums(3) = 0
    double precision :: double(2, 2) = 0
    complex(8) :: pair = 0
    logical :: flag(2) = .false.
    character(len=5) :: text = ''
    integer :: bytes, e

    call MPI_Init(e)
    CHECK_SIZE(tiny)
    CHECK_SIZE(long)
    CHECK_SIZE(values)
    CHECK_SIZE(double)
    CHECK_SIZE(pair)
    CHECK_SIZE(flag)
    CHECK_SIZE(text)
    CHECK(MPI_Wtick() > 0 .and. MPI_Wtick() < 1)
    call MPI_Allreduce(values, sums, 3, TYPE, MPI_SUM, MPI_COMM_SELF, e)
    CHECK(all(nint(sums) == [1, 2, 3]))
    call MPI_Finalize(e)
end program
