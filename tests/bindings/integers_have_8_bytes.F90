! Under -fdefault-integer-8: arrays of each shape go in and come back whole, and no value is cut short in silence.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

program integers_have_8_bytes
    use mpi_f08
    implicit none
    integer, parameter :: large = 2**40
    integer :: rank

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call check_datatypes()
    call check_blocks()
    call check_topologies()
    call check_limits()
    call MPI_Finalize()

contains
    subroutine check_datatypes()
        type(MPI_Datatype) :: type, types(1)
        integer(MPI_ADDRESS_KIND) :: addresses(1)
        integer :: pair(2), contents(6), bytes
        logical :: flags(2)
        pair = [large + modulo(rank, 2), large + rank]
        call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2INTEGER, MPI_MAXLOC, MPI_COMM_WORLD)
        CHECK(all(pair == large + 1))
        flags = [rank == 0, .false.]
        call MPI_Allreduce(MPI_IN_PLACE, flags, 2, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD)
        CHECK(flags(1) .and. .not. flags(2))

        call MPI_Type_indexed(2, [2**29, 3], [-7, 2**30], MPI_INTEGER, type)
        call MPI_Type_size(type, bytes)
        contents = large
        call MPI_Type_get_contents(type, 6, 0, 1, contents, addresses, types)
        CHECK(bytes == 8*(2**29 + 3) .and. all(contents == [2, 2**29, 3, -7, 2**30, large]) .and. types(1) == MPI_INTEGER)
    end subroutine

    subroutine check_blocks()
        type(MPI_Request) :: requests(3)
        type(MPI_Status) :: statuses(3)
        integer, asynchronous :: got(4), counts(3) = 1, places(3) = [3, 0, 1], mine
        integer :: count
        mine = large + rank
        got = 0
        call MPI_Iallgatherv(mine, 1, MPI_INTEGER, got, counts, places, MPI_INTEGER, MPI_COMM_WORLD, requests(1))
        call MPI_Isend(mine, 1, MPI_INTEGER, rank, 5, MPI_COMM_WORLD, requests(2))
        call MPI_Irecv(got(3), 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(3))
        call MPI_Waitall(3, requests, statuses)
        call MPI_Get_count(statuses(3), MPI_BYTE, count)
        CHECK(all(got - large == [1, 2, rank, 0]) .and. all(requests == MPI_REQUEST_NULL))
        CHECK(statuses(3)%MPI_SOURCE == rank .and. statuses(3)%MPI_TAG == 5 .and. count == 8)
    end subroutine

    subroutine check_topologies()
        type(MPI_Comm) :: comm
        type(MPI_Group) :: world, ends
        integer :: sizes(2), places(2), weights(2), others(2), value
        logical :: periods(2), is_weighted
        sizes = [0, 1]
        call MPI_Dims_create(3, 2, sizes)
        call MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, [.false., .true.], .false., comm)
        call MPI_Cart_get(comm, 2, sizes, periods, places)
        call MPI_Cart_rank(comm, [2, -4], value)
        CHECK(all(sizes == [3, 1]) .and. all(periods .eqv. [.false., .true.]) .and. all(places == [rank, 0]) .and. value == 2)

        call MPI_Graph_create(MPI_COMM_WORLD, 3, [2, 3, 4], [1, 2, 0, 0], .false., comm)
        call MPI_Graph_neighbors(comm, 0, 2, others)
        CHECK(all(others == [1, 2]))

        call MPI_Dist_graph_create(MPI_COMM_WORLD, 1, [rank], [2], [rank, rank], [6, 6], MPI_INFO_NULL, .false., comm)
        call MPI_Dist_graph_neighbors(comm, 2, others, weights, 2, places, MPI_UNWEIGHTED)
        CHECK(all(others == rank) .and. all(weights == 6) .and. all(places == rank))
        call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [rank], MPI_UNWEIGHTED, 1, [rank], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., comm)
        call MPI_Dist_graph_neighbors_count(comm, sizes(1), sizes(2), is_weighted)
        CHECK(all(sizes == 1) .and. .not. is_weighted)

        call MPI_Comm_group(MPI_COMM_WORLD, world)
        call MPI_Group_range_incl(world, 1, reshape([2, 0, -2], [3, 1]), ends)
        call MPI_Group_translate_ranks(ends, 2, [0, 1], world, others)
        CHECK(all(others == [2, 0]))
    end subroutine

    subroutine check_limits()
        character(len=MPI_MAX_ERROR_STRING) :: message
        integer :: code, class, length
        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
        call MPI_Send(rank, large, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, code)
        CHECK(code == MPI_SUCCESS)
        call MPI_Send(rank, 1, MPI_INTEGER, MPI_PROC_NULL, large, MPI_COMM_WORLD, code)
        call MPI_Error_class(code, class)
        call MPI_Error_string(code, message, length)
        CHECK(class == MPI_ERR_ARG .and. index(message, 'MPI_Send: tag has the value 1099511627776') > 0)
    end subroutine
end program
