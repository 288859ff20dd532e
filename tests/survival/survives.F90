! Rank 1 of three dies, and the others recover, in mpi_f08.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

program survives
    use mpix_f08
    implicit none
    type(MPI_Comm) :: living
    type(MPI_Request) :: request
    integer, asynchronous :: flag
    integer :: rank, size, code
    logical :: is_revoked

    call MPI_Init()
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    if (rank == 1) call kill(getpid(), 9)
    call MPI_Recv(flag, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, code)
    CHECK(code == MPIX_ERR_PROC_FAILED)
    flag = 4 + rank + 1
    call MPIX_Comm_iagree(MPI_COMM_WORLD, flag, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE, code)
    CHECK(code == MPIX_ERR_PROC_FAILED .and. flag == 5)
    call MPIX_Comm_revoke(MPI_COMM_WORLD)
    call MPIX_Comm_is_revoked(MPI_COMM_WORLD, is_revoked)
    call MPIX_Comm_shrink(MPI_COMM_WORLD, living)
    call MPI_Comm_size(living, size)
    CHECK(is_revoked .and. size == 2)
    print '(a)', 'two are left'
    call MPI_Comm_free(living)
    call MPI_Finalize()
end program
