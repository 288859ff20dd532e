! One of each kind of argument, through the module mpi or, with -DHEADER, through mpif.h.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

subroutine add_twice(in, inout, count, type)
    integer :: count, type, in(count), inout(count)
    include 'mpif.h'
    CHECK(type == MPI_INTEGER)
    inout = inout + 2*in
end subroutine

subroutine copy_plus_state(comm, keyval, state, old, copy, flag, ierror)
    integer :: comm, keyval, state, old, copy, ierror
    logical :: flag
    copy = old + state
    flag = .true.
    ierror = 0
end subroutine

subroutine note_error(comm, code)
    include 'mpif.h'
    integer :: comm, code, class, ierror
    common /seen/ class
    CHECK(comm == MPI_COMM_WORLD)
    call MPI_Error_class(code, class, ierror)
end subroutine

program older_interfaces_work
#ifdef HEADER
    implicit none
    include 'mpif.h'
#else
    use mpi
    implicit none
#endif
    external add_twice, copy_plus_state, note_error
    integer :: e, rank, ranks, value, index, op, keyval, comm, handler, info, class, requests(2), status(MPI_STATUS_SIZE)
    integer :: type, got(3)
    integer(MPI_ADDRESS_KIND) :: attribute, address(1)
    character(len=12) :: text
    logical :: flag
    common /seen/ class

    call MPI_Init(e)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)

    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(value, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(2), e)
    call MPI_Get_address(rank, address(1), e)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, type, e)
    call MPI_Type_commit(type, e)
    call MPI_Send(MPI_BOTTOM, 1, type, modulo(rank + 1, ranks), 7, MPI_COMM_WORLD, e)
    call MPI_Type_free(type, e)
    call MPI_Waitany(2, requests, index, status, e)
    CHECK(index == 2 .and. requests(2) == MPI_REQUEST_NULL .and. type == MPI_DATATYPE_NULL)
    CHECK(value == modulo(rank - 1, ranks) .and. status(MPI_SOURCE) == value .and. status(MPI_TAG) == 7)
    call MPI_Recv(value, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)

    got(rank + 1) = rank
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 1, MPI_INTEGER, MPI_COMM_WORLD, e)
    CHECK(all(got == [0, 1, 2]))
    call MPI_Op_create(add_twice, .false., op, e)
    call MPI_Reduce_local([5], got, 1, MPI_INTEGER, op, e)
    CHECK(got(1) == 10)

    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, 0_MPI_ADDRESS_KIND, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, -2_MPI_ADDRESS_KIND**40, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_get_attr(comm, keyval, attribute, flag, e)
    CHECK(flag .and. attribute == -2_MPI_ADDRESS_KIND**40)
    call MPI_Comm_get_attr(comm, MPI_HOST, attribute, flag, e)
    CHECK(flag .and. attribute == MPI_PROC_NULL)

    ! The calls of MPI 1, whose attributes and addresses are plain integers.
    call MPI_Keyval_create(copy_plus_state, MPI_NULL_DELETE_FN, keyval, -3, e)
    call MPI_Attr_put(MPI_COMM_SELF, keyval, -4, e)
    call MPI_Comm_dup(MPI_COMM_SELF, comm, e)
    call MPI_Comm_get_attr(comm, keyval, attribute, flag, e)
    CHECK(flag .and. attribute == -7)
    call MPI_Type_struct(3, [1, 1, 1], [-8, 4, 24], [MPI_LB, MPI_INTEGER, MPI_UB], type, e)
    call MPI_Type_lb(type, got(1), e)
    call MPI_Type_ub(type, got(2), e)
    call MPI_Type_extent(type, got(3), e)
    CHECK(all(got == [-8, 24, 32]))

    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', ' two words  ', e)
    value = len(text)
    call MPI_Info_get_string(info, 'key', value, text, flag, e)
    CHECK(flag .and. text == 'two words' .and. value == 9)

    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, e)
    call MPI_Bcast(value, 1, MPI_INTEGER, ranks, MPI_COMM_WORLD, e)
    CHECK(e /= MPI_SUCCESS .and. class == MPI_ERR_ROOT .and. MPI_Wtime() > 0)
    call MPI_Finalize(e)
end program
