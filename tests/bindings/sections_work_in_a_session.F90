! Sections that are copied need no MPI_COMM_SELF, which a program that has only a session lacks.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

program sections_work_in_a_session
    use mpi_f08
    implicit none
    integer, asynchronous :: grid(3, 4)
    type(MPI_Session) :: session
    type(MPI_Group) :: group
    type(MPI_Comm) :: comm
    type(MPI_Datatype) :: pair
    type(MPI_Request) :: request
    type(MPI_Message) :: message
    type(MPI_File) :: file
    integer :: rank
    character(len=40) :: path

    call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session)
    call MPI_Group_from_session_pset(session, 'mpi://WORLD', group)
    call MPI_Comm_create_from_group(group, 'sections', MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm)
    call MPI_Comm_rank(comm, rank)
    call MPI_Type_contiguous(2, MPI_INTEGER, pair)
    call MPI_Type_commit(pair)

    grid = 0
    grid(1, :) = [1, 2, 3, 4]
    call MPI_Iallreduce(grid(1, :), grid(2, :), 4, MPI_INTEGER, MPI_SUM, comm, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(grid(2, :) == [2, 4, 6, 8]))

    call MPI_Send(grid(2, :), 2, pair, 1 - rank, 0, comm)
    call MPI_Mprobe(1 - rank, 0, comm, message, MPI_STATUS_IGNORE)
    call MPI_Imrecv(grid(3, :), 2, pair, message, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(grid(3, :) == [2, 4, 6, 8]))

    write (path, '(a, i0)') 'sections.', getpid()
    call MPI_Bcast(path, len(path), MPI_CHARACTER, 0, comm)
    call MPI_File_open(comm, path, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
    call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL)
    call MPI_File_iwrite_at_all(file, 16_MPI_OFFSET_KIND*rank, grid(1, :), 2, pair, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_File_iread_at(file, 16_MPI_OFFSET_KIND*rank, grid(3, :), 2, pair, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(grid(3, :) == [1, 2, 3, 4]))

    call MPI_File_close(file)
    call MPI_Type_free(pair)
    call MPI_Group_free(group)
    call MPI_Comm_free(comm)
    call MPI_Session_finalize(session)
end program
