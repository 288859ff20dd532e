! A call that works on a copy of a section writes only its own part of it, whoever writes the rest meanwhile.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

program sections_keep_other_writes
    use mpi_f08
    implicit none
    integer, asynchronous :: grid(2, 12), cube(4, 3, 4), mine(4)
    integer :: rank, ranks, left, right, i
    type(MPI_Comm) :: comm
    type(MPI_Request) :: requests(2)

    call MPI_Init()
    call MPI_Comm_dup(MPI_COMM_WORLD, comm)
    call MPI_Comm_rank(comm, rank)
    call MPI_Comm_size(comm, ranks)
    CHECK(ranks == 3)
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    mine = 10*rank + [1, 2, 3, 4]

    call two_gathers_share_a_row()
    call the_program_writes_beside_a_reduction()
    call a_blocking_call_passes_a_pending_receive()
    call receives_interleave()
    call two_calls_share_an_element()
    call a_flush_completes_a_get()
    call what_cannot_be_served_is_refused()
    call MPI_Finalize()

contains
    subroutine two_gathers_share_a_row()
        integer :: expected(4, 3, 4)
        grid = -1
        call MPI_Iallgatherv(mine(1), 1, MPI_INTEGER, grid(1, :), [1, 1, 1], [0, 2, 4], MPI_INTEGER, comm, requests(1))
        call MPI_Iallgatherv(mine(2), 1, MPI_INTEGER, grid(1, :), [1, 1, 1], [1, 3, 5], MPI_INTEGER, comm, requests(2))
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        CHECK(all(grid(1, :6) == [1, 2, 11, 12, 21, 22]) .and. all(grid(1, 7:) == -1) .and. all(grid(2, :) == -1))

        ! Rows without gaps, in a section that runs backwards.
        cube = -1
        call MPI_Iallgather(mine, 2, MPI_INTEGER, cube(:3, 3:1:-2, ::2), 2, MPI_INTEGER, comm, requests(1))
        cube(1, 1, 3) = 7
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
        expected = -1
        expected(:3, 3, 1) = [1, 2, 11]
        expected(:3, 1, 1) = [12, 21, 22]
        expected(1, 1, 3) = 7
        CHECK(all(cube == expected))
    end subroutine

    subroutine the_program_writes_beside_a_reduction()
        grid = -1
        call MPI_Ireduce(mine, grid(2, :), 2, MPI_INTEGER, MPI_SUM, 0, comm, requests(1))
        grid(2, 3:) = 5
        if (rank /= 0) grid(2, :2) = 6
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
        CHECK(all(grid(2, :2) == merge([33, 36], [6, 6], rank == 0)) .and. all(grid(2, 3:) == 5))
    end subroutine

    subroutine a_blocking_call_passes_a_pending_receive()
        grid = -1
        call MPI_Irecv(grid(1, 12), 1, MPI_INTEGER, left, 0, comm, requests(1))
        call MPI_Isend(mine(4), 1, MPI_INTEGER, right, 0, comm, requests(2))
        call MPI_Alltoall(mine, 1, MPI_INTEGER, grid(1, :), 1, MPI_INTEGER, comm)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        CHECK(all(grid(1, :3) == [1, 11, 21] + rank) .and. grid(1, 12) == 10*left + 4)
    end subroutine

    subroutine receives_interleave()
        type(MPI_Datatype) :: types(2)
        grid = -1
        do i = 1, 2
            call MPI_Type_create_indexed_block(2, 1, [i - 1, i + 1], MPI_INTEGER, types(i))
            call MPI_Type_commit(types(i))
            call MPI_Irecv(grid(1, :), 1, types(i), left, i, comm, requests(i))
            call MPI_Type_free(types(i))
        end do
        call MPI_Send(mine(1:2), 2, MPI_INTEGER, right, 1, comm)
        call MPI_Send(mine(3:4), 2, MPI_INTEGER, right, 2, comm)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        CHECK(all(grid(1, :5) == [10*left + [1, 3, 2, 4], -1]))
    end subroutine

    subroutine two_calls_share_an_element()
        complex, asynchronous :: points(2, 3)
        real, asynchronous :: parts(2)
        points = (-1., -1.)
        parts = real(mine(:2))
        call MPI_Iallgatherv(parts(1), 1, MPI_REAL, points(1, :), [1, 1, 1], [0, 2, 4], MPI_REAL, comm, requests(1))
        call MPI_Iallgatherv(parts(2), 1, MPI_REAL, points(1, :), [1, 1, 1], [1, 3, 5], MPI_REAL, comm, requests(2))
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        CHECK(all(nint(real(points(1, :))) == [1, 11, 21]) .and. all(nint(aimag(points(1, :))) == [2, 12, 22]))
    end subroutine

    subroutine a_flush_completes_a_get()
        type(MPI_Win) :: win
        type(MPI_Datatype) :: pair
        grid = -1
        call MPI_Type_contiguous(2, MPI_INTEGER, pair)
        call MPI_Type_commit(pair)
        call MPI_Win_create(mine, 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, comm, win)
        call MPI_Win_lock(MPI_LOCK_SHARED, left, 0, win)
        call MPI_Rget(grid(1, :), 2, pair, left, 0_MPI_ADDRESS_KIND, 4, MPI_INTEGER, win, requests(1))
        call MPI_Win_flush(left, win)
        CHECK(all(grid(1, :4) == 10*left + [1, 2, 3, 4]))
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
        call MPI_Win_unlock(left, win)
        call MPI_Win_free(win)
        call MPI_Type_free(pair)
    end subroutine

    ! The errors go to the call's communicator: those of MPI_COMM_WORLD and MPI_COMM_SELF are still fatal.
    subroutine what_cannot_be_served_is_refused()
        type(MPI_Win) :: win
        integer :: code
        call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
        call MPI_Win_create(grid(1, :), 48_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, comm, win, code)
        call expect(code, MPI_ERR_BUFFER, 'MPI_Win_create: this array section has gaps')
        call MPI_Allreduce_init(mine, grid(1, :), 4, MPI_INTEGER, MPI_SUM, comm, MPI_INFO_NULL, requests(1), code)
        call expect(code, MPI_ERR_BUFFER, 'pass a contiguous array')
        call MPI_Bcast(grid(1, :), 13, MPI_INTEGER, 0, comm, code)
        call expect(code, MPI_ERR_COUNT, 'span 52 bytes of an array section of 48')
    end subroutine

    subroutine expect(code, wanted_class, words)
        integer, intent(in) :: code, wanted_class
        character(len=*), intent(in) :: words
        character(len=MPI_MAX_ERROR_STRING) :: message
        integer :: class, length
        call MPI_Error_class(code, class)
        call MPI_Error_string(code, message, length)
        CHECK(class == wanted_class .and. index(message, words) > 0)
    end subroutine
end program
