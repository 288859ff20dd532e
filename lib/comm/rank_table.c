#include "comm/rank_table.h"

#include "base/memory.h"
#include "coll/forms.h"

#include <string.h>

enum { FEWEST_TO_SHARE = 17 }; /* sharing takes two more collectives */

static pthread_mutex_t open_tables_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table open_tables; /* that ranks of this process are still entering, by context and roster */

static struct rank_table *new_table(int count, size_t bytes)
{
    struct rank_table *table = allocate(sizeof *table + (size_t)count * bytes);
    *table = (struct rank_table){.references = 1, .entry_bytes = bytes, .lock = PTHREAD_MUTEX_INITIALIZER};
    return table;
}

void rank_table_release(struct rank_table *table)
{
    if (!table || atomic_fetch_sub(&table->references, 1) > 1)
        return;
    size_t cursor = 0;
    for (struct roster *roster = table_next(&table->rosters, &cursor); roster;
         roster = table_next(&table->rosters, &cursor))
        roster_release(roster);
    table_clear(&table->rosters);
    free(table);
}

static void leave_on_stack(struct comm_core *core UNUSED)
{
}

/* A communicator for a few collectives of the library's, which comm_core_let_go() ends. */
static void convene(struct comm_core *core, struct endpoint *endpoint, uint64_t context, struct roster *members)
{
    comm_core_init(core, endpoint, context, members, NULL);
    core->destroy = leave_on_stack;
}

/* The first rank of each process gives the others its process's entries. They travel in the order of addresses. */
static int exchange_between_processes(struct comm_core *comm, uint64_t context, struct rank_table *table)
{
    const int *ranks = roster_by_address(comm->local);
    size_t size = (size_t)comm->size, bytes = table->entry_bytes;
    address_t *leaders = allocate(size * sizeof *leaders);
    MPI_Count *counts = allocate(2 * size * sizeof *counts), *starts = counts + size;
    char *sorted = allocate(size * bytes);
    int count = 0;
    for (size_t i = 0; i < size; i++) {
        address_t address = comm->local->addresses[ranks[i]];
        if (count == 0 || address_process(address) != address_process(leaders[count - 1])) {
            starts[count] = (MPI_Count)(i * bytes);
            counts[count] = 0;
            leaders[count++] = address;
        }
        counts[count - 1] += (MPI_Count)bytes;
        if (address_process(address) == job.process)
            memcpy(sorted + i * bytes, rank_table_entry(table, ranks[i]), bytes);
    }
    struct roster *roster = roster_of(leaders, count);
    struct comm_core among;
    convene(&among, comm->endpoint, context, roster);
    int error = call_run(&among,
                         CALL(COLL_ALLGATHER | VARYING, .send = UNIFORM(MPI_IN_PLACE, 0, MPI_BYTE),
                              .receive = DISPLACED(sorted, counts, starts, MPI_BYTE)),
                         NULL);
    comm_core_let_go(&among);
    roster_release(roster);
    for (size_t i = 0; i < size; i++)
        memcpy(table->entries + (size_t)ranks[i] * bytes, sorted + i * bytes, bytes);
    free(sorted);
    free(counts);
    free(leaders);
    return error;
}

static bool leads_its_process(const struct comm_core *comm)
{
    for (int index = 0; index < comm->endpoint->index; index++)
        if (roster_rank_of(comm->local, address_of(job.process, index)) != MPI_UNDEFINED)
            return false;
    return true;
}

/* The first collective shows that all have entered, and the second that the table is complete. */
static int call_shared(struct comm_core *comm, const void *own, size_t bytes, struct rank_table **shared)
{
    struct table_key key = {comm->context, (uintptr_t)comm->local};
    pthread_mutex_lock(&open_tables_lock);
    struct rank_table *table = table_get(&open_tables, key);
    if (table) {
        atomic_fetch_add(&table->references, 1);
    } else {
        table = new_table(comm->size, bytes);
        table_set(&open_tables, key, table);
    }
    pthread_mutex_unlock(&open_tables_lock);
    *shared = table;
    memcpy(table->entries + (size_t)comm->rank * table->entry_bytes, own, min_size(bytes, table->entry_bytes));

    uint64_t context = comm->rank == 0 ? context_mint() : 0;
    struct buffer agreed = {&context, 1, datatype_predefined(MPI_UINT64_T)};
    int error = coll_allreduce(comm, BOTH_SIDES, (struct buffer){.base = MPI_IN_PLACE}, agreed, op_predefined(MPI_MAX));
    if (error || leads_its_process(comm)) {
        pthread_mutex_lock(&open_tables_lock);
        table_remove(&open_tables, key);
        pthread_mutex_unlock(&open_tables_lock);
        TRY(error);
        error = exchange_between_processes(comm, context, table);
    }
    if (error_is_failure(error)) /* the barrier must not tell the others that the table is complete */
        return error;
    return first_error(error, coll_barrier(comm, BOTH_SIDES));
}

int rank_table_gather(struct comm_core *comm, enum side side, const void *own, size_t bytes, struct rank_table **table)
{
    int error;
    if (comm->local->has_threads && !comm->is_inter && comm->size >= FEWEST_TO_SHARE) {
        error = call_shared(comm, own, bytes, table);
    } else {
        *table = new_table(side == LOCAL_SIDE ? comm->size : comm->remote_size, bytes);
        error = coll_allgather(comm, side, buffer_of_bytes(own, bytes), buffer_of_bytes((*table)->entries, bytes));
    }
    if (error) {
        rank_table_release(*table);
        *table = NULL;
    }
    return error;
}

int bootstrap_barrier(struct roster *processes)
{
    struct comm_core world;
    convene(&world, endpoint_at(0), CONTEXT_BOOTSTRAP, processes);
    int error = coll_barrier(&world, BOTH_SIDES);
    comm_core_let_go(&world);
    return error;
}
