/* Eight threads want more wide lanes than their process has. New partners get those of the old ones, no byte is lost as
 * a lane changes hands, and steady traffic among all does not pass the lanes round for ever. */
#include "harness.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { RANKS = 8, NARROW_LANE = 32 << 10, LARGEST = 100000, MOST_ROUNDS = 1000, MOST_TRIES = 20 };

static _Atomic bool is_wide[RANKS][RANKS];
static _Atomic int changes;

static void note_lane(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety,
                      void *state)
{
    (void)registration, (void)safety, (void)state;
    MPI_Count from, to, bytes;
    MPI_T_event_read(event, 0, &from);
    MPI_T_event_read(event, 2, &to);
    MPI_T_event_read(event, 3, &bytes);
    is_wide[from][to] = bytes > NARROW_LANE;
    changes++;
}

static MPI_T_event_registration listen_for_lanes(void)
{
    int provided, index;
    MPI_T_event_registration registration;
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQUAL(MPI_T_event_get_index("lane_opened", &index), MPI_SUCCESS);
    MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration);
    MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL, NULL, note_lane);
    return registration;
}

/* All ranks draw the same numbers from *seed. */
static void shift(MPI_Comm comm, int distance, int times, uint64_t *seed)
{
    int rank = rank_in(comm);
    int to = (rank + distance) % RANKS;
    int from = (rank + RANKS - distance) % RANKS;
    char *data = test_allocate(2, LARGEST);
    for (int i = 0; i < times; i++) {
        uint64_t pattern = random_next(seed);
        int bytes = (int)(pattern % LARGEST);
        pattern_fill(data, (size_t)bytes, pattern + (uint64_t)rank);
        MPI_Sendrecv(data, bytes, MPI_BYTE, to, 0, data + LARGEST, bytes, MPI_BYTE, from, 0, comm, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(data + LARGEST, (size_t)bytes, pattern + (uint64_t)from));
    }
    free(data);
}

static void partners_get_lanes(MPI_Comm comm, int distance, uint64_t *seed)
{
    int rank = rank_in(comm);
    bool all_have_one = false;
    for (int round = 0; round < MOST_ROUNDS && !all_have_one; round++) {
        shift(comm, distance, 4, seed);
        bool has_one = is_wide[rank][(rank + distance) % RANKS];
        MPI_Allreduce(&has_one, &all_have_one, 1, MPI_C_BOOL, MPI_LAND, comm);
    }
    CHECK(all_have_one);
}

static bool lanes_stay_put(MPI_Comm comm, uint64_t *seed)
{
    int before = changes;
    for (int round = 0; round < 5; round++)
        for (int distance = 1; distance < RANKS; distance++)
            shift(comm, distance, 3, seed);
    MPI_Barrier(comm);
    bool stayed = changes == before;
    MPI_Allreduce(MPI_IN_PLACE, &stayed, 1, MPI_C_BOOL, MPI_LAND, comm);
    return stayed;
}

void run_test(MPI_Comm comm)
{
    CHECK_EQUAL(size_of(comm), RANKS);
    MPI_T_event_registration registration = listen_for_lanes();
    MPI_Barrier(comm);
    uint64_t seed = 2027;
    for (int lap = 0; lap < 2; lap++)
        for (int distance = 1; distance < RANKS; distance++)
            partners_get_lanes(comm, distance, &seed);

    for (int tries = 0; !lanes_stay_put(comm, &seed); tries++)
        CHECK(tries < MOST_TRIES);
    MPI_T_event_handle_free(registration, NULL, NULL);
    MPI_T_finalize();
}
