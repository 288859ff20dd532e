! A nonblocking call takes one component of each element of an array, also by way of a profiling tool in Fortran.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

module tool
    integer :: elements_seen = 0
end module

subroutine MPI_Isend_f08ts(buf, count, datatype, dest, tag, comm, request, ierror)
    use mpi_f08, only: MPI_Datatype, MPI_Comm, MPI_Request, PMPI_Isend
    use tool
    type(*), intent(in), asynchronous :: buf(..)
    integer, intent(in) :: count, dest, tag
    type(MPI_Datatype), intent(in) :: datatype
    type(MPI_Comm), intent(in) :: comm
    type(MPI_Request), intent(out) :: request
    integer, optional, intent(out) :: ierror
    elements_seen = elements_seen + size(buf)
    call PMPI_Isend(buf, count, datatype, dest, tag, comm, request, ierror)
end subroutine

program components_are_not_copied
    use mpi_f08
    use tool
    implicit none
    type point
        integer :: label
        complex :: place ! its size does not divide the point's
    end type
    type(point), asynchronous, target :: points(3, 2), sums(3)
    integer, pointer, asynchronous :: labels(:)
    integer, asynchronous :: numbers(3) = [7, 8, 9]
    character(len=4), asynchronous :: words(3)
    type(MPI_Request) :: requests(2)
    integer :: i

    CHECK(MPI_SUBARRAYS_SUPPORTED .eqv. __GNUC__ >= 12)
#if __GNUC__ < 12
    stop 77 ! it passes a temporary
#endif
    call MPI_Init()
    points = point(-1, (0., 0.))
    sums = [(point(-2, cmplx(i, -i)), i=1, 3)]
    call MPI_Irecv(points(3:1:-2, :)%place, 3, MPI_COMPLEX, 0, 0, MPI_COMM_SELF, requests(1))
    call MPI_Isend(sums%place, 3, MPI_COMPLEX, 0, 0, MPI_COMM_SELF, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    CHECK(all(nint(aimag(points%place)) == reshape([-2, 0, -1, 0, 0, -3], [3, 2])) .and. all(points%label == -1))

    labels => points(:, 2)%label
    call MPI_Irecv(labels, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(1))
    call MPI_Isend(numbers, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call MPI_Iallreduce(points(:, 2)%label, sums%label, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_SELF, requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    CHECK(all(sums%label == [7, 8, 9]) .and. all(nint(real(sums%place)) == [1, 2, 3]) .and. elements_seen == 6)

    words = '----'
    call MPI_Irecv(words(:)(2:3), 6, MPI_CHARACTER, 0, 0, MPI_COMM_SELF, requests(1))
    call MPI_Send('abcdef', 6, MPI_CHARACTER, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    CHECK(all(words == ['-ab-', '-cd-', '-ef-']))
    call MPI_Finalize()
end program
