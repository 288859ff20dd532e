! Each kind of procedure that Fortran can give MPI runs, with its state and its converted arguments.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

module callbacks
    use iso_c_binding
    use mpix_f08
    implicit none
    integer, parameter :: address = MPI_ADDRESS_KIND
    integer(address), parameter :: state = 2_address**40 + 5
    integer :: runs = 0, expected_handle

    interface
        integer(c_long_long) function heap_bytes() bind(C)
            import
        end function
    end interface

contains
    subroutine expect_runs(count)
        integer, intent(in) :: count
        CHECK(runs == count)
        runs = 0
    end subroutine

    subroutine note_run(given_state, ierror)
        integer(address) :: given_state
        integer :: ierror
        CHECK(given_state == state)
        runs = runs + 1
        ierror = MPI_SUCCESS
    end subroutine

    subroutine copy_doubled(handle, keyval, given_state, old, copy, flag, ierror)
        integer :: handle, keyval, ierror
        integer(address) :: given_state, old, copy
        logical :: flag
        CHECK(handle == expected_handle .and. keyval /= MPI_KEYVAL_INVALID)
        copy = 2*old
        flag = .true.
        call note_run(given_state, ierror)
    end subroutine

    subroutine delete_attribute(handle, keyval, value, given_state, ierror)
        integer :: handle, keyval, ierror
        integer(address) :: value, given_state
        CHECK(handle == expected_handle .and. keyval /= MPI_KEYVAL_INVALID .and. value < 0)
        call note_run(given_state, ierror)
    end subroutine

    subroutine handle_error(handle, code)
        integer :: handle, code
        CHECK(handle == expected_handle .and. code == MPI_ERR_OTHER)
        runs = runs + 1
    end subroutine

    subroutine subtract(in, inout, count, type)
        integer(MPI_COUNT_KIND) :: count
        integer :: in(count), inout(count)
        type(MPI_Datatype) :: type
        CHECK(type == MPI_INTEGER)
        inout = in - inout
    end subroutine

    subroutine query(given_state, status, ierror)
        integer(address) :: given_state
        type(MPI_Status) :: status
        integer :: ierror
        status%MPI_TAG = 7
        call note_run(given_state, ierror)
    end subroutine

    subroutine cancel(given_state, is_complete, ierror)
        integer(address) :: given_state
        logical :: is_complete
        integer :: ierror
        CHECK(.not. is_complete)
        call note_run(given_state, ierror)
    end subroutine

    subroutine step(request, given_state, ierror)
        type(MPI_Request) :: request
        integer(address) :: given_state
        integer :: ierror
        call MPI_Grequest_complete(request)
        call note_run(given_state, ierror)
    end subroutine

    subroutine done(error, given_state, ierror)
        integer :: error, ierror
        integer(address) :: given_state
        CHECK(error == MPI_SUCCESS)
        call note_run(given_state, ierror)
    end subroutine

    subroutine write_negated(memory, type, count, stored, position, given_state, ierror)
        integer :: memory(*), count, stored(*), ierror
        type(MPI_Datatype) :: type
        integer(MPI_OFFSET_KIND) :: position
        integer(address) :: given_state
        CHECK(type == MPI_INTEGER)
        stored(:count) = -memory(position + 1:position + count)
        call note_run(given_state, ierror)
    end subroutine

    subroutine read_doubled(memory, type, count, stored, position, given_state, ierror)
        integer :: memory(*), stored(*), ierror
        integer(MPI_COUNT_KIND) :: count
        type(MPI_Datatype) :: type
        integer(MPI_OFFSET_KIND) :: position
        integer(address) :: given_state
        CHECK(type == MPI_INTEGER)
        memory(position + 1:position + count) = 2*stored(:count)
        call note_run(given_state, ierror)
    end subroutine

    subroutine measure(type, extent, given_state, ierror)
        type(MPI_Datatype) :: type
        integer(address) :: extent, given_state
        integer :: ierror
        CHECK(type == MPI_INTEGER .and. given_state == state)
        extent = 4
        ierror = MPI_SUCCESS
    end subroutine
end module

program callbacks_arrive
    use callbacks
    implicit none
    type(MPI_Comm) :: comm
    type(MPI_Win) :: win
    type(MPI_File) :: file
    integer :: values(2)
    character(len=40) :: path

    call MPI_Init()
    call MPI_Comm_dup(MPI_COMM_SELF, comm)
    call MPI_Win_create_dynamic(MPI_INFO_NULL, comm, win)
    write (path, '(a, i0)') 'callbacks.', getpid()
    call MPI_File_open(comm, path, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
    call check_attributes()
    call check_attributes_leave_nothing()
    call check_representations()
    call check_requests()
    call check_handlers()
    call MPI_File_close(file)
    call MPI_Win_free(win)
    call MPI_Finalize()

contains
    subroutine check_attributes()
        type(MPI_Comm) :: copy
        type(MPI_Datatype) :: type
        integer(address) :: value
        integer :: keyval
        logical :: flag
        expected_handle = comm%MPI_VAL
        call MPI_Comm_create_keyval(copy_doubled, delete_attribute, keyval, state)
        call MPI_Comm_set_attr(comm, keyval, -2_address**30)
        call MPI_Comm_dup(comm, copy)
        call MPI_Comm_delete_attr(comm, keyval)
        call MPI_Comm_get_attr(copy, keyval, value, flag)
        CHECK(flag .and. value == -2_address**31)
        expected_handle = copy%MPI_VAL
        call MPI_Comm_free(copy)
        call expect_runs(3)

        expected_handle = MPI_INTEGER%MPI_VAL
        call MPI_Type_create_keyval(copy_doubled, delete_attribute, keyval, state)
        call MPI_Type_set_attr(MPI_INTEGER, keyval, -state)
        call MPI_Type_dup(MPI_INTEGER, type)
        call MPI_Type_delete_attr(MPI_INTEGER, keyval)
        call MPI_Type_get_attr(type, keyval, value, flag)
        CHECK(flag .and. value == -2*state)
        expected_handle = type%MPI_VAL
        call MPI_Type_free(type)
        call expect_runs(3)

        expected_handle = win%MPI_VAL
        call MPI_Win_create_keyval(copy_doubled, delete_attribute, keyval, state)
        call MPI_Win_set_attr(win, keyval, -state)
        call MPI_Win_delete_attr(win, keyval)
        call expect_runs(1)
    end subroutine

    subroutine check_attributes_leave_nothing()
        integer(address) :: i, before
        integer :: keyval
        before = heap_bytes()
        do i = 1, 20000
            call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, state)
            call MPI_Comm_set_attr(comm, keyval, i)
            call MPI_Comm_set_attr(comm, keyval, -i)
            call MPI_Comm_delete_attr(comm, keyval)
            call MPI_Comm_free_keyval(keyval)
        end do
        CHECK(heap_bytes() - before < 100000)
    end subroutine

    subroutine check_representations()
        call MPI_Register_datarep('negated', MPI_CONVERSION_FN_NULL, write_negated, measure, state)
        call MPI_Register_datarep_c('doubled', read_doubled, MPI_CONVERSION_FN_NULL_C, measure, state)
        call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'negated', MPI_INFO_NULL)
        call MPI_File_write(file, [3, 4], 2, MPI_INTEGER, MPI_STATUS_IGNORE)
        call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'doubled', MPI_INFO_NULL)
        call MPI_File_read(file, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
        CHECK(all(values == [-6, -8]))
        call expect_runs(2)
    end subroutine

    subroutine check_requests()
        type(MPI_Request) :: request, requests(1), set
        type(MPI_Status) :: status
        type(MPIX_Schedule) :: schedule
        call MPI_Grequest_start(query, note_run, cancel, state, request)
        call MPIX_Register_grequest(request, comm, step, state)
        call MPI_Cancel(request)
        call MPI_Wait(request, status)
        CHECK(status%MPI_TAG == 7)
        call expect_runs(4)

        call MPIX_Schedule_create(comm, schedule)
        call MPIX_Schedule_call(schedule, note_run, state)
        call MPIX_Schedule_commit(schedule, request)
        call MPI_Start(request)
        call MPI_Wait(request, status)
        call MPI_Request_free(request)
        call expect_runs(1)

        call MPIX_Continue_init(0, 0, MPI_INFO_NULL, set)
        call MPI_Start(set)
        call MPI_Ibarrier(comm, request)
        call MPIX_Continue(request, done, state, 0, MPI_STATUS_IGNORE, set)
        call MPI_Ibarrier(comm, requests(1))
        call MPIX_Continueall(1, requests, done, state, 0, MPI_STATUSES_IGNORE, set)
        call MPI_Wait(set, status)
        call MPI_Request_free(set)
        call expect_runs(2)
    end subroutine

    subroutine check_handlers()
        type(MPI_Errhandler) :: handler
        type(MPI_Session) :: session
        type(MPI_Op) :: op
        call MPI_Op_create_c(subtract, .false., op)
        values = [1, 2]
        call MPI_Reduce_local([10, 20], values, 2, MPI_INTEGER, op)
        CHECK(all(values == [9, 18]))

        call MPI_Comm_create_errhandler(handle_error, handler)
        call MPI_Comm_set_errhandler(comm, handler)
        expected_handle = comm%MPI_VAL
        call MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER)
        call MPI_Win_create_errhandler(handle_error, handler)
        call MPI_Win_set_errhandler(win, handler)
        expected_handle = win%MPI_VAL
        call MPI_Win_call_errhandler(win, MPI_ERR_OTHER)
        call MPI_File_create_errhandler(handle_error, handler)
        call MPI_File_set_errhandler(file, handler)
        expected_handle = file%MPI_VAL
        call MPI_File_call_errhandler(file, MPI_ERR_OTHER)
        call MPI_Session_create_errhandler(handle_error, handler)
        call MPI_Session_init(MPI_INFO_NULL, handler, session)
        expected_handle = session%MPI_VAL
        call MPI_Session_call_errhandler(session, MPI_ERR_OTHER)
        call MPI_Session_finalize(session)
        call expect_runs(4)
    end subroutine
end program
