// Each rank has its own statics, streams and exceptions.
#include <iostream>
#include <map>
#include <mpi.h>
#include <stdexcept>
#include <string>

namespace
{

int rank;

struct Farewell {
    ~Farewell()
    {
        std::cout << "destroyed " << rank << std::endl;
    }
} farewell;

} // namespace

inline std::map<std::string, int> &counts()
{
    static std::map<std::string, int> unique;
    return unique;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    counts()["calls"]++;
    std::cerr << (rank % 2 ? std::hex : std::dec) << "ten is ";
    MPI_Barrier(MPI_COMM_WORLD);
    try {
        return counts().at("none");
    } catch (const std::out_of_range &) {
        std::cerr << 10 * counts()["calls"] << '\n';
    }
    return MPI_Finalize();
}
