/* malformed_packets_crash_nothing SEED CHANGES
 *
 * Two processes go through every protocol that crosses the network, under packet_fuzzer.h. Their buffers end at pages
 * that may not be touched. */
#include "packet_fuzzer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CALL(call) fuzzer_after_call(call)

enum { ROOM = 1 << 20, GUARD = 1 << 24, FEWEST_KINDS = 17 };

static MPI_Comm comm;
static int rank, other;
static char *sent_end, *received_end, *exposed;
static MPI_Datatype gapped;

static char *guarded_memory(void)
{
    char *all = mmap(NULL, ROOM + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(all != MAP_FAILED);
    CHECK_EQUAL(mprotect(all + GUARD, ROOM, PROT_READ | PROT_WRITE), 0);
    return all + GUARD;
}

static void trade(const char *scene, int bytes, bool is_expected)
{
    MPI_Request requests[2];
    fuzzer_next_scene(scene);
    pattern_fill(sent_end - bytes, (size_t)bytes, (uint64_t)rank);
    if (is_expected)
        CALL(MPI_Irecv(received_end - bytes, bytes, MPI_BYTE, other, 0, comm, &requests[0]));
    CALL(MPI_Isend(sent_end - bytes, bytes, MPI_BYTE, other, 0, comm, &requests[1]));
    if (!is_expected) {
        CALL(MPI_Probe(other, 0, comm, MPI_STATUS_IGNORE));
        CALL(MPI_Irecv(received_end - bytes, bytes, MPI_BYTE, other, 0, comm, &requests[0]));
    }
    CALL(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    CHECK(pattern_holds(received_end - bytes, (size_t)bytes, (uint64_t)other));
}

static void trade_with_gaps(const char *scene, int count)
{
    fuzzer_next_scene(scene);
    CALL(MPI_Sendrecv(sent_end - ROOM, count, gapped, other, 0, received_end - ROOM, count, gapped, other, 0, comm,
                      MPI_STATUS_IGNORE));
}

static void send_synchronously_and_cancel(void)
{
    MPI_Request request;
    fuzzer_next_scene("synchronous");
    CALL(MPI_Issend(sent_end - 8, 8, MPI_BYTE, other, 0, comm, &request));
    CALL(MPI_Recv(received_end - 8, 8, MPI_BYTE, other, 0, comm, MPI_STATUS_IGNORE));
    CALL(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CALL(MPI_Issend(sent_end - 8, 8, MPI_BYTE, other, 1, comm, &request));
    CALL(MPI_Cancel(&request));
    CALL(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CALL(MPI_Barrier(comm));
}

static void send_partitions(void)
{
    enum { PARTITIONS = 4, EACH = 1000, ALL = PARTITIONS * EACH };
    MPI_Request requests[2];
    fuzzer_next_scene("partitions");
    CALL(MPI_Precv_init(received_end - ALL, PARTITIONS, EACH, MPI_BYTE, other, 0, comm, MPI_INFO_NULL, &requests[0]));
    CALL(MPI_Psend_init(sent_end - ALL, PARTITIONS, EACH, MPI_BYTE, other, 0, comm, MPI_INFO_NULL, &requests[1]));
    CALL(MPI_Startall(2, requests));
    CALL(MPI_Pready_range(0, PARTITIONS - 1, requests[1]));
    CALL(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): persistent
    CALL(MPI_Request_free(&requests[0]));
    CALL(MPI_Request_free(&requests[1]));
}

static void end_window_scene(MPI_Win window, const char *next)
{
    CALL(MPI_Win_flush(other, window));
    CALL(MPI_Barrier(comm));
    fuzzer_next_scene(next);
}

static void use_window(MPI_Win window)
{
    enum { LONG = 200000, SHORT = 64 };
    fuzzer_next_scene("put");
    CALL(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, window));
    CALL(MPI_Put(sent_end - SHORT, SHORT, MPI_BYTE, other, ROOM - SHORT, SHORT, MPI_BYTE, window));
    CALL(MPI_Put(sent_end - LONG, LONG, MPI_BYTE, other, ROOM - LONG, LONG, MPI_BYTE, window));
    end_window_scene(window, "get");
    CALL(MPI_Get(received_end - SHORT, SHORT, MPI_BYTE, other, ROOM - SHORT, SHORT, MPI_BYTE, window));
    CALL(MPI_Get(received_end - ROOM, LONG, MPI_BYTE, other, ROOM - LONG, LONG, MPI_BYTE, window));
    end_window_scene(window, "accumulate");
    CALL(MPI_Accumulate(sent_end - SHORT, 16, MPI_INT, other, ROOM - SHORT, 16, MPI_INT, MPI_BXOR, window));
    CALL(MPI_Fetch_and_op(sent_end - 4, received_end - 4, MPI_INT, other, ROOM - 4, MPI_MAX, window));
    CALL(MPI_Compare_and_swap(sent_end - 4, sent_end - 8, received_end - 8, MPI_INT, other, ROOM - 4, window));
    end_window_scene(window, "target type");
    CALL(MPI_Put(sent_end - ROOM, 4, gapped, other, 0, 4, gapped, window));
    CALL(MPI_Get_accumulate(sent_end - ROOM, 4, gapped, received_end - ROOM, 4, gapped, other, 4096, 4, gapped,
                            MPI_BXOR, window));
    end_window_scene(window, "epochs");
    CALL(MPI_Win_unlock(other, window));
    CALL(MPI_Barrier(comm));
}

static void use_active_target(MPI_Win window)
{
    MPI_Group both;
    CALL(MPI_Comm_group(comm, &both));
    fuzzer_next_scene("active target");
    CALL(MPI_Win_post(both, 0, window));
    CALL(MPI_Win_start(both, 0, window));
    CALL(MPI_Put(sent_end - 8, 8, MPI_BYTE, other, 0, 8, MPI_BYTE, window));
    CALL(MPI_Win_complete(window));
    CALL(MPI_Win_wait(window));
    CALL(MPI_Group_free(&both));
}

static void use_dynamic_window(MPI_Win window, MPI_Aint remote_end)
{
    fuzzer_next_scene("dynamic window");
    CALL(MPI_Win_lock_all(0, window));
    CALL(MPI_Put(sent_end - 8, 8, MPI_BYTE, other, remote_end - 8, 8, MPI_BYTE, window));
    CALL(MPI_Get(received_end - 8, 8, MPI_BYTE, other, remote_end - 16, 8, MPI_BYTE, window));
    CALL(MPI_Win_unlock_all(window));
    CALL(MPI_Barrier(comm));
}

/* So many messages that nobody receives yet make the receiver throttle their sender. */
static void flood(void)
{
    enum { MESSAGES = 6000, BYTES = 8000 };
    static MPI_Request requests[MESSAGES];
    fuzzer_next_scene("flood");
    for (int i = 0; rank == 0 && i < MESSAGES; i++)
        CALL(MPI_Isend(sent_end - BYTES, BYTES, MPI_BYTE, other, i == MESSAGES - 1, comm, &requests[i]));
    if (rank == 0)
        CALL(MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE));
    else
        CALL(MPI_Probe(other, 1, comm, MPI_STATUS_IGNORE));
    for (int i = 0; rank == 1 && i < MESSAGES; i++)
        CALL(MPI_Recv(received_end - BYTES, BYTES, MPI_BYTE, other, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE));
    CALL(MPI_Barrier(comm));
}

static void use_file(MPI_File file)
{
    fuzzer_next_scene("file");
    CALL(MPI_File_write_shared(file, sent_end - 8, 8, MPI_BYTE, MPI_STATUS_IGNORE));
    CALL(MPI_File_write_at(file, 64 + 8 * rank, sent_end - 8, 8, MPI_BYTE, MPI_STATUS_IGNORE));
    CALL(MPI_Barrier(comm));
}

static MPI_File open_file(void)
{
    char name[4096];
    MPI_File file;
    const char *folder = getenv("TMPDIR");
    snprintf(name, sizeof name, "%s/weft-fuzzed-%d", folder ? folder : "/tmp", (int)getpid());
    CALL(MPI_Bcast(name, sizeof name, MPI_CHAR, 0, comm));
    CALL(MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    CALL(MPI_File_set_atomicity(file, true));
    return file;
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 3);
    MPI_Init(NULL, NULL);
    comm = MPI_COMM_WORLD;
    rank = rank_in(comm);
    other = 1 - rank;
    sent_end = guarded_memory() + ROOM;
    received_end = guarded_memory() + ROOM;
    exposed = guarded_memory();
    MPI_Type_vector(3, 2, 4, MPI_INT, &gapped);
    MPI_Type_commit(&gapped);
    MPI_Win window;
    MPI_Win_create(exposed, ROOM, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win dynamic;
    MPI_Aint remote_end = (MPI_Aint)exposed + ROOM;
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &dynamic);
    MPI_Win_set_errhandler(dynamic, MPI_ERRORS_RETURN);
    MPI_Win_attach(dynamic, exposed, ROOM);
    MPI_Sendrecv_replace(&remote_end, 1, MPI_AINT, other, 0, other, 0, comm, MPI_STATUS_IGNORE);
    MPI_File file = open_file();
    return_errors(comm);

    fuzzer_start(2 * strtoull(argv[1], NULL, 10) + (uint64_t)rank, (int)strtol(argv[2], NULL, 10));
    trade("small", 24, true);
    trade("small and unexpected", 24, false);
    trade("large", ROOM, true);
    trade("large and unexpected", ROOM, false);
    trade_with_gaps("pieces", ROOM / 40);
    send_synchronously_and_cancel();
    send_partitions();
    use_window(window);
    use_active_target(window);
    use_dynamic_window(dynamic, remote_end);
    use_file(file);
    flood();
    fuzzer_stop();

    CALL(MPI_File_close(&file));
    CALL(MPI_Win_free(&dynamic));
    CALL(MPI_Win_free(&window));
    CALL(MPI_Type_free(&gapped));
    CALL(MPI_Allreduce(MPI_IN_PLACE, &fuzzer_tally.kinds, 1, MPI_UINT64_T, MPI_BOR, comm));
    int kinds = __builtin_popcountll(fuzzer_tally.kinds);
    printf("%d kinds of packet; changed ones: %d taken, %d refused, %d crashed; %d messages with a wrong key\n", kinds,
           fuzzer_tally.taken, fuzzer_tally.refused, fuzzer_tally.crashed, fuzzer_tally.with_wrong_key);
    CHECK_EQUAL(fuzzer_tally.crashed, 0);
    CHECK(kinds >= FEWEST_KINDS && fuzzer_tally.refused > 0 && fuzzer_tally.with_wrong_key > 0);
    return MPI_Finalize();
}
