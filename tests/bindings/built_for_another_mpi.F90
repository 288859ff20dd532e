! Built against MPICH's or Open MPI's own modules, which bring procedures and variables beside the calls.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

subroutine check_older_module(comm)
    use mpi
    implicit none
    integer :: comm, bytes, total, e
    real(8) :: values(2) = 0
    call MPI_Sizeof(values, bytes, e)
    CHECK(bytes == 8)
    total = 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, e)
    CHECK(total == 3)
end subroutine

program built_for_another_mpi
    use iso_c_binding
    use mpi_f08
    implicit none
    type(MPI_Comm) :: comm
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: status
    type(c_ptr) :: detached
    integer, asynchronous :: got(6), room(100)
    integer :: rank, count, keyval
    integer(MPI_ADDRESS_KIND) :: attribute
    character(len=MPI_MAX_OBJECT_NAME) :: name
    logical :: flag

    call MPI_Init()
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, 0_MPI_ADDRESS_KIND)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, 2_MPI_ADDRESS_KIND**40)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm)
    call MPI_Comm_get_attr(comm, keyval, attribute, flag)
    CHECK(flag .and. attribute == 2_MPI_ADDRESS_KIND**40 .and. comm /= MPI_COMM_WORLD)
    call MPI_Comm_rank(comm, rank)
    call check_older_module(comm%MPI_VAL)

    got = -1
    got(2*rank + 1) = rank
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got(1:6:2), 1, MPI_INTEGER, comm)
    CHECK(all(got == [0, -1, 1, -1, 2, -1]))

    call MPI_Buffer_attach(room, 400)
    call MPI_Ibsend(rank, 1, MPI_INTEGER, modulo(rank + 1, 3), 7, comm, requests(1))
    call MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, status)
    call MPI_Get_count(status, MPI_BYTE, count)
    CHECK(status%MPI_SOURCE == modulo(rank - 1, 3) .and. status%MPI_TAG == 7 .and. count == 4)
    call MPI_Irecv(got, 1, MPI_INTEGER, status%MPI_SOURCE, 7, comm, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    CHECK(got(1) == status%MPI_SOURCE .and. requests(2) == MPI_REQUEST_NULL)
    call MPI_Buffer_detach(detached, count)
    CHECK(count == 400)

    call MPI_Comm_set_name(comm, 'ring')
    call MPI_Comm_get_name(comm, name, count)
    CHECK(name == 'ring' .and. count == 4 .and. MPI_Wtime() > 0 .and. MPI_Wtick() < 1)
    CHECK(MPI_Aint_diff(MPI_Aint_add(attribute, attribute), attribute) == attribute)
    call MPI_Finalize()
end program
