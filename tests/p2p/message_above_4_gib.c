/* A contiguous message of more than 4 GiB arrives whole.
 *
 * To halve the memory needed, the sender maps one tile over and over. The tile's size does not divide 4 GiB, so an
 * offset that wraps at 32 bits still shows. */
#include "circle.h"

#include <sys/mman.h>
#include <unistd.h>

static const size_t tile = 33 << 20, tiles = 126, odd_end = 5;

static void send_tiles(MPI_Comm comm, size_t bytes)
{
    size_t mapped = (tiles + 1) * tile;
    char *message = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int file = memfd_create("tile", 0);
    CHECK(message != MAP_FAILED && file >= 0 && ftruncate(file, (off_t)tile) == 0);
    for (size_t at = 0; at < mapped; at += tile)
        CHECK(mmap(message + at, tile, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
    pattern_fill(message, tile, 1);
    MPI_Send_c(message, (MPI_Count)bytes, MPI_BYTE, 1, 0, comm);
    munmap(message, mapped);
    close(file);
}

static void receive_tiles(MPI_Comm comm, size_t bytes)
{
    char *message = test_allocate(bytes + 1, 1);
    MPI_Status status;
    MPI_Count count;
    MPI_Recv_c(message, (MPI_Count)bytes + 1, MPI_BYTE, 0, 0, comm, &status);
    MPI_Get_count_c(&status, MPI_BYTE, &count);
    CHECK(count == (MPI_Count)bytes && count > 1LL << 32);
    CHECK_EQUAL(count_in(&status, MPI_BYTE), MPI_UNDEFINED);
    for (size_t i = 0; i <= tiles; i++)
        CHECK(pattern_holds(message + i * tile, i < tiles ? tile : odd_end, 1));
    CHECK_EQUAL(message[bytes], 0);
    free(message);
}

void run_test(MPI_Comm comm)
{
    (rank_in(comm) == 0 ? send_tiles : receive_tiles)(comm, tiles * tile + odd_end);
}
