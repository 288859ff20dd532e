// A C++ program, which needs the C++ library as well as Weft.
#include <mpix.h>

#include <iostream>
#include <numeric>
#include <vector>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::vector<int> gathered(size), expected(size);
    std::iota(expected.begin(), expected.end(), 0);
    MPI_Allgather(&rank, 1, MPI_INT, gathered.data(), 1, MPI_INT, MPI_COMM_WORLD);
    if (rank == 0)
        std::cout << size << " ranks on Weft " WEFT_VERSION << std::endl;
    MPI_Finalize();
    return gathered == expected ? 0 : 1;
}
