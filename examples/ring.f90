! Every OpenMP thread is a rank. Each passes one row of its matrix round a ring, as an array section with gaps.
!
!     mpifort -fopenmp ring.f90 -o ring
!     OMP_NUM_THREADS=2 mpiexec -n 2 ./ring
program ring
    use mpix_f08
    use omp_lib
    implicit none

    type(MPIX_Endpoint), allocatable :: endpoints(:)
    logical :: correct = .true.

    call MPIX_Init_endpoints()
    call omp_set_dynamic(.false.)
    allocate (endpoints(omp_get_max_threads()))
    call MPIX_Create_endpoints(size(endpoints), MPI_INFO_NULL, endpoints)

    !$omp parallel num_threads(size(endpoints)) reduction(.and.:correct)
    call MPIX_Attach_endpoint(endpoints(omp_get_thread_num() + 1))
    correct = pass_rows(MPIX_COMM_ENDPOINTS)
    !$omp end parallel

    call MPI_Finalize()
    if (.not. correct) error stop "ring: a row arrived with wrong values"

contains

    ! Plain MPI, which works on any communicator.
    logical function pass_rows(comm) result(all_arrived)
        type(MPI_Comm), intent(in) :: comm
        real, asynchronous :: matrix(2, 100)
        type(MPI_Request) :: requests(2)
        integer :: rank, ranks, left

        call MPI_Comm_rank(comm, rank)
        call MPI_Comm_size(comm, ranks)
        left = modulo(rank - 1, ranks)
        matrix = real(rank)

        call MPI_Irecv(matrix(2, :), 100, MPI_REAL, left, 0, comm, requests(1))
        call MPI_Isend(matrix(1, :), 100, MPI_REAL, modulo(rank + 1, ranks), 0, comm, requests(2))
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)

        all_arrived = all(nint(matrix(1, :)) == rank) .and. all(nint(matrix(2, :)) == left)
        call MPI_Allreduce(MPI_IN_PLACE, all_arrived, 1, MPI_LOGICAL, MPI_LAND, comm)
        if (rank == 0 .and. all_arrived) print '(a, i0, a)', "ring: every row arrived, on ", ranks, " ranks"
    end function
end program
