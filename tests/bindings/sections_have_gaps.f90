! mpi_f08 takes any array section, in nonblocking calls too, and touches nothing between its elements.
program sections_have_gaps
    use mpi_f08
    implicit none
    integer, asynchronous :: a(6, 8), b(6, 8), expected(6, 8)
    integer :: rank, ranks, left, i, code, class
    integer(MPI_COUNT_KIND) :: count
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: statuses(2)
    type(MPI_Datatype) :: pair

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    left = modulo(rank - 1, ranks)
    a = reshape([(100*rank + i, i=1, 48)], shape(a))

    ! Seven items end inside the third column, and the receiver's section runs backwards.
    b = 0
    expected = 0
    expected(6, 8:2:-1) = [1, 3, 5, 13, 15, 17, 25] + 100*left
    call MPI_Irecv(b(6, 8:1:-1), 8_MPI_COUNT_KIND, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(a(::2, ::2), 7, MPI_INTEGER, modulo(rank + 1, ranks), 0, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, statuses)
    call MPI_Get_count(statuses(1), MPI_INTEGER, count)
    if (any(b /= expected) .or. count /= 7 .or. any(requests /= MPI_REQUEST_NULL)) error stop 2

    ! A datatype that is larger than an element.
    b = 0
    call MPI_Type_contiguous(2, MPI_INTEGER, pair)
    call MPI_Type_commit(pair)
    call MPI_Irecv(b(2, :), 4, pair, left, 5, MPI_COMM_WORLD, requests(1))
    call MPI_Send(a(1, :), 4, pair, modulo(rank + 1, ranks), 5, MPI_COMM_WORLD)
    call MPI_Wait(requests(1), statuses(1))
    if (any(b(2, :) /= a(1, :) + 100*(left - rank)) .or. any(b(1, :) /= 0) .or. statuses(1)%MPI_TAG /= 5) error stop 3

    b = 0
    call MPI_Iallreduce(a(1, :), b(3, :), 8, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, requests(1))
    call MPI_Iallgather(rank, 1, MPI_INTEGER, b(5, :), 1, MPI_INTEGER, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    if (any(b(3, :) /= a(1, :) + 100*(ranks - 1 - rank)) .or. any(b(5, :3) /= [0, 1, 2]) .or. any(b(4, :) /= 0)) error stop 4

    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Send(a(1, :), 9, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, code)
    call MPI_Error_class(code, class)
    if (class /= MPI_ERR_COUNT) error stop 5
    call MPI_Finalize()
end program
