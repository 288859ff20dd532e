! Each rank has its own modules, units and sentinels, and stop ends only that rank.
module state
    integer :: total = 1
end module

program units
    use mpi_f08
    use state
    implicit none
    integer :: rank, back
    character(20) :: name
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    write (name, '("unit", i0)') rank
    open (10, file=name)
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    write (10, *) rank
    write (*, '("total ")', advance='no')
    call MPI_Barrier(MPI_COMM_WORLD)
    rewind (10)
    read (10, *) back
    if (back /= rank) error stop 'a unit is shared'
    write (10, *) 'left open'
    call MPI_Finalize()
    print '(i0)', total
    stop
end program
