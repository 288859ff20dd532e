! The slots of spy.c, as each type of argument. The last index is the argument's place. BINDING is 1 for mpif.h, 2 for the
! module mpi and 3 for mpi_f08.
#if BINDING == 3
#define HANDLE(name) type(name)
#else
#define HANDLE(name) integer
#endif

! spy.c passes the same memory for each of these.
subroutine call_every_row(integers, ranges, longs, doubles, logicals, pointers, texts, words, word_rows, statuses, Comms, &
                          Datatypes, Errhandlers, Files, Groups, Infos, Messages, Ops, Requests, Sessions, Wins, &
                          Endpoints, Schedules)
    use iso_c_binding, only: c_int, c_ptr
#if BINDING == 3
    use mpix_f08
#elif BINDING == 2
    use mpix
#endif
    implicit none
#if BINDING == 1
    include 'mpif.h'
#endif
    integer, parameter :: slots = 16, slot_bytes = 384, narrow = slot_bytes/4, wide = slot_bytes/8
    integer :: integers(narrow, slots), ranges(3, narrow/3, slots)
    integer(8) :: longs(wide, slots)
    real(8) :: doubles(wide, slots)
    logical :: logicals(narrow, slots)
    type(c_ptr) :: pointers(wide, slots)
    character(len=slot_bytes) :: texts(slots)
    character(len=8) :: words(wide, slots), word_rows(3, wide/3, slots)
#if BINDING == 3
    type(MPI_Status) :: statuses(narrow/MPI_STATUS_SIZE, slots)
#else
    integer :: statuses(MPI_STATUS_SIZE, narrow/MPI_STATUS_SIZE, slots)
#endif
    HANDLE(MPI_Comm) :: Comms(narrow, slots)
    HANDLE(MPI_Datatype) :: Datatypes(narrow, slots)
    HANDLE(MPI_Errhandler) :: Errhandlers(narrow, slots)
    HANDLE(MPI_File) :: Files(narrow, slots)
    HANDLE(MPI_Group) :: Groups(narrow, slots)
    HANDLE(MPI_Info) :: Infos(narrow, slots)
    HANDLE(MPI_Message) :: Messages(narrow, slots)
    HANDLE(MPI_Op) :: Ops(narrow, slots)
    HANDLE(MPI_Request) :: Requests(narrow, slots)
    HANDLE(MPI_Session) :: Sessions(narrow, slots)
    HANDLE(MPI_Win) :: Wins(narrow, slots)
    HANDLE(MPIX_Endpoint) :: Endpoints(narrow, slots)
    HANDLE(MPIX_Schedule) :: Schedules(narrow, slots)
    external never_called
    interface
        subroutine begin_row(row, is_second) bind(C)
            import
            integer(c_int), value :: row, is_second
        end subroutine
        subroutine end_row() bind(C)
        end subroutine
    end interface
#if BINDING == 3
#include "f08.inc"
#elif BINDING == 2
#include "module.inc"
#else
#include "header.inc"
#endif
end subroutine

subroutine never_called()
    error stop 'a callback has run'
end subroutine
