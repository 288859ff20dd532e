! The calls that only Fortran has. fortran.c and fortran_library.c implement them.
module mpi_language
    use mpi_types
    implicit none

    interface
        subroutine MPI_Sizeof(x, size, ierror)
            type(*), dimension(..) :: x
            integer, intent(out) :: size
            integer, optional, intent(out) :: ierror
        end subroutine

        subroutine MPI_F_sync_reg(buf)
            !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
            type(*), asynchronous :: buf(*)
        end subroutine

        subroutine MPI_Status_f2f08(f_status, f08_status, ierror)
            import
            integer, intent(in) :: f_status(MPI_STATUS_SIZE)
            type(MPI_Status), intent(out) :: f08_status
            integer, optional, intent(out) :: ierror
        end subroutine

        subroutine MPI_Status_f082f(f08_status, f_status, ierror)
            import
            type(MPI_Status), intent(in) :: f08_status
            integer, intent(out) :: f_status(MPI_STATUS_SIZE)
            integer, optional, intent(out) :: ierror
        end subroutine
    end interface
end module
