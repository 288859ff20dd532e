#include "net/workers.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/rank_host.h"
#include "net/batch.h"
#include "net/convoy.h"
#include "net/directory.h"
#include "net/fabric.h"
#include "net/goodbye.h"
#include "net/payload.h"
#include "net/rdma_transfer.h"
#include "net/registration.h"
#include "net/ucx_connection.h"

static int worker_count;

static int open_worker(struct worker *worker, int fifo, struct directory **directory)
{
    worker->fifo = fifo;
    worker->key = (*directory)->key;
    list_init(&worker->batches);
    list_init(&worker->finished);
    list_init(&worker->postponed);
    list_init(&worker->payloads);
    list_init(&worker->keys);
    TRY(fabric_make_worker(fifo, &worker->ucx));
    TRY(batches_listen(worker));
    TRY(stripes_listen(worker));
    TRY(greetings_listen(worker));

    ucp_worker_attr_t found = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER};
    ucs_status_t status = ucp_worker_get_efd(worker->ucx, &worker->descriptor);
    if (status == UCS_OK)
        status = ucp_worker_query(worker->ucx, &found);
    if (status != UCS_OK)
        return fabric_failure("make a worker for each FIFO", ucs_status_string(status));
    if (fabric.has_rdma) /* TCP's segments are as large as we ask */
        fabric.segment = found.max_am_header;
    *directory = directory_add(*directory, found.address, found.address_length);
    ucp_worker_release_address(worker->ucx, found.address);
    return MPI_SUCCESS;
}

static int open_workers(int count)
{
    TRY(fabric_open());
    TRY(fabric_check_memory_limit(count));
    bool has_convoys = convoys_are_possible() && count < MAX_FIFOS;
    worker_count = has_convoys ? count + 1 : count;
    all_workers = allocate_lines((size_t)worker_count * sizeof *all_workers);
    struct directory *directory = directory_create();
    directory->convoy_fifo = has_convoys ? count : NO_CONVOYS;
    int error = MPI_SUCCESS;
    for (int fifo = 0; fifo < worker_count && !error; fifo++)
        error = open_worker(worker_at(fifo), fifo, &directory);
    if (!error && has_convoys)
        error = convoys_open(worker_at(count));
    if (!error)
        error = directory_publish(directory);
    free(directory);
    atomic_store(&fabric.is_in_use, error == MPI_SUCCESS);
    return error;
}

struct opening {
    int count, error;
};

static void open_in_host(void *state)
{
    struct opening *opening = state;
    opening->error = open_workers(opening->count);
}

int workers_open(int count)
{
    struct opening opening = {.count = count};
    run_in_host(open_in_host, &opening);
    return opening.error;
}

void worker_forget(struct worker *worker, int process)
{
    ucx_connections_forget(worker, process);
}

static void close_worker(struct worker *worker)
{
    LIST_FOR_EACH (link, &worker->payloads)
        worker_decline_payload(worker, CONTAINER_OF(link, struct borrowed, link));
    LIST_FOR_EACH (link, &worker->keys)
        worker_drop_key(CONTAINER_OF(link, struct borrowed, link));
    ucx_connections_close(worker);
    ucp_worker_destroy(worker->ucx);
    worker_accept_handed_batches(worker);
    LIST_FOR_EACH (link, &worker->batches)
        free(CONTAINER_OF(link, struct arrived_batch, link));
}

void workers_close(void)
{
    atomic_store(&fabric.is_in_use, false);
    for (int fifo = 0; fifo < worker_count; fifo++)
        close_worker(worker_at(fifo));
    convoys_close();
    landings_discard();
    registrations_discard();
    fabric_close();
    free(all_workers);
    all_workers = NULL;
}
