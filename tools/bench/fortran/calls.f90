! The MPI calls of cases.c, as a Fortran program makes them.
module bench_calls
  use, intrinsic :: iso_c_binding, only: c_int, c_int64_t
  use mpi_f08
  implicit none (type, external)
  private
  public :: f08_send, f08_receive, f08_swap_faces, f08_allreduce

contains

  subroutine f08_send(outgoing, count, peer, comm) bind(c)
    integer(c_int), value :: count, peer, comm
    integer(c_int64_t), intent(in) :: outgoing(count)
    call MPI_Send(outgoing, count, MPI_INTEGER8, peer, 0, MPI_Comm(comm))
  end subroutine f08_send

  subroutine f08_receive(incoming, count, peer, comm) bind(c)
    integer(c_int), value :: count, peer, comm
    integer(c_int64_t), intent(out) :: incoming(count)
    call MPI_Recv(incoming, count, MPI_INTEGER8, peer, 0, MPI_Comm(comm), MPI_STATUS_IGNORE)
  end subroutine f08_receive

  subroutine f08_swap_faces(outgoing, incoming, count, neighbours, comm) bind(c)
    integer(c_int), value :: count, comm
    integer(c_int64_t), intent(in), asynchronous :: outgoing(count, 2)
    integer(c_int64_t), intent(out), asynchronous :: incoming(count, 2)
    integer(c_int), intent(in) :: neighbours(2)
    type(MPI_Request) :: requests(4)
    integer :: side
    do side = 1, 2
      call MPI_Irecv(incoming(:, side), count, MPI_INTEGER8, neighbours(3 - side), side, MPI_Comm(comm), requests(side))
    end do
    do side = 1, 2
      call MPI_Isend(outgoing(:, side), count, MPI_INTEGER8, neighbours(side), side, MPI_Comm(comm), requests(2 + side))
    end do
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)
  end subroutine f08_swap_faces

  subroutine f08_allreduce(terms, sums, count, comm) bind(c)
    integer(c_int), value :: count, comm
    integer(c_int64_t), intent(in) :: terms(count)
    integer(c_int64_t), intent(out) :: sums(count)
    call MPI_Allreduce(terms, sums, count, MPI_INTEGER8, MPI_SUM, MPI_Comm(comm))
  end subroutine f08_allreduce

end module bench_calls
