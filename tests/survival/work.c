#include "work.h"

#include <stdlib.h>
#include <string.h>

struct piece {
    MPI_Comm comm;
    int rank, size, next, previous;
    uint64_t seed;
    int count;   /* of items in a block */
    int variant; /* a random number */
    const char *file_name;
    long *out, *in; /* a block for each rank */
    int error;      /* the first */
};

/* Whether all has gone well so far. The others may be waiting for us, so a failure revokes. */
static bool goes(struct piece *piece, int code)
{
    int error_class;
    MPI_Error_class(code, &error_class);
    if (code != MPI_SUCCESS && error_class != MPIX_ERR_PROC_FAILED && error_class != MPIX_ERR_REVOKED &&
        error_class != MPIX_ERR_PROC_FAILED_PENDING)
        check_error(__FILE__, __LINE__, code, MPIX_ERR_PROC_FAILED, "");
    if (code != MPI_SUCCESS && piece->error == MPI_SUCCESS) {
        piece->error = code;
        MPIX_Comm_revoke(piece->comm);
    }
    return piece->error == MPI_SUCCESS;
}

static long item(const struct piece *piece, int from, int place)
{
    return (long)(piece->seed % 1000003) + 1000L * from + 7L * place;
}

static void check_block(const struct piece *piece, const long block[], int from, int first_place)
{
    for (int i = 0; i < piece->count; i++)
        CHECK_EQUAL(block[i], item(piece, from, first_place + i));
}

static void check_sum(const struct piece *piece)
{
    for (int i = 0; i < piece->count; i++)
        CHECK_EQUAL(piece->in[i], item(piece, 0, i) * piece->size + 500L * piece->size * (piece->size - 1));
}

/* A receive from any source stays pending after a death, until the revocation ends it. */
static void complete(struct piece *piece, MPI_Request *request, MPI_Status *status)
{
    int code;
    do {
        code = MPI_Wait(request, status);
        goes(piece, code);
    } while (code == MPIX_ERR_PROC_FAILED_PENDING);
}

static void pass_round_ring(struct piece *piece)
{
    if (goes(piece, MPI_Sendrecv(piece->out, piece->count, MPI_LONG, piece->next, 0, piece->in, piece->count, MPI_LONG,
                                 piece->previous, 0, piece->comm, MPI_STATUS_IGNORE)))
        check_block(piece, piece->in, piece->previous, 0);
}

static void gather_from_any_source(struct piece *piece)
{
    int root = piece->variant % piece->size;
    if (piece->rank != root) {
        goes(piece,
             (piece->variant % 2 ? MPI_Ssend : MPI_Send)(piece->out, piece->count, MPI_LONG, root, 1, piece->comm));
        return;
    }
    for (int received = 1; received < piece->size && piece->error == MPI_SUCCESS; received++) {
        MPI_Request request;
        MPI_Status status;
        MPI_Irecv(piece->in, piece->count, MPI_LONG, MPI_ANY_SOURCE, 1, piece->comm, &request);
        complete(piece, &request, &status);
        if (piece->error == MPI_SUCCESS)
            check_block(piece, piece->in, status.MPI_SOURCE, 0);
    }
}

static void reduce_in_any_form(struct piece *piece)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (piece->variant % 3 == 0) {
        goes(piece, MPI_Allreduce(piece->out, piece->in, piece->count, MPI_LONG, MPI_SUM, piece->comm));
    } else if (piece->variant % 3 == 1) {
        goes(piece, MPI_Iallreduce(piece->out, piece->in, piece->count, MPI_LONG, MPI_SUM, piece->comm, &request));
    } else if (goes(piece, MPI_Allreduce_init(piece->out, piece->in, piece->count, MPI_LONG, MPI_SUM, piece->comm,
                                              MPI_INFO_NULL, &request))) {
        goes(piece, MPI_Start(&request));
    }
    complete(piece, &request, MPI_STATUS_IGNORE);
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
    if (piece->error == MPI_SUCCESS)
        check_sum(piece);
}

static void broadcast(struct piece *piece)
{
    int root = piece->variant % piece->size;
    if (goes(piece, MPI_Bcast(piece->out, piece->count, MPI_LONG, root, piece->comm)))
        check_block(piece, piece->out, root, 0);
}

static void exchange_with_all(struct piece *piece)
{
    if (goes(piece, MPI_Alltoall(piece->out, piece->count, MPI_LONG, piece->in, piece->count, MPI_LONG, piece->comm)))
        for (int from = 0; from < piece->size; from++)
            check_block(piece, piece->in + (size_t)from * piece->count, from, piece->rank * piece->count);
}

/* Some ranks may have made an object and others not. Nobody may use it unless all have. */
static bool all_have_made(struct piece *piece)
{
    int all = piece->error == MPI_SUCCESS;
    int code = MPIX_Comm_agree(piece->comm, &all);
    return goes(piece, all ? code : MPIX_ERR_PROC_FAILED);
}

static void make_communicator(struct piece *piece)
{
    MPI_Comm made = MPI_COMM_NULL;
    if (piece->variant % 2)
        goes(piece, MPI_Comm_dup(piece->comm, &made));
    else
        goes(piece, MPI_Comm_split(piece->comm, 0, -piece->rank, &made));
    if (all_have_made(piece) &&
        goes(piece, MPI_Allreduce(piece->out, piece->in, piece->count, MPI_LONG, MPI_SUM, made)))
        check_sum(piece);
    if (made != MPI_COMM_NULL)
        MPI_Comm_free(&made);
}

static void put_between_fences(struct piece *piece, MPI_Win window, const long memory[])
{
    if (goes(piece, MPI_Win_fence(0, window)) &&
        goes(piece, MPI_Put(piece->out, piece->count, MPI_LONG, piece->next, 0, piece->count, MPI_LONG, window)) &&
        goes(piece, MPI_Win_fence(MPI_MODE_NOSUCCEED, window)))
        check_block(piece, memory, piece->previous, 0);
}

/* All contend for one rank's lock, under which each must find what it has put there, doubled. */
static void update_under_lock(struct piece *piece, MPI_Win window)
{
    int target = piece->variant / 4 % piece->size, count = piece->count;
    if (!goes(piece, MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window)))
        return;
    goes(piece, MPI_Accumulate(piece->out, count, MPI_LONG, target, 0, count, MPI_LONG, MPI_REPLACE, window));
    goes(piece, MPI_Accumulate(piece->out, count, MPI_LONG, target, 0, count, MPI_LONG, MPI_SUM, window));
    goes(piece, MPI_Win_flush(target, window));
    goes(piece, MPI_Get(piece->in, count, MPI_LONG, target, 0, count, MPI_LONG, window));
    if (goes(piece, MPI_Win_unlock(target, window)))
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(piece->in[i], 2 * piece->out[i]);
}

static void use_window(struct piece *piece)
{
    MPI_Win window = MPI_WIN_NULL;
    MPI_Aint bytes = piece->count * (MPI_Aint)sizeof(long);
    long *own = test_allocate((size_t)piece->count, sizeof *own), *memory = own;
    if (piece->variant & 1)
        goes(piece, MPI_Win_create(own, bytes, sizeof(long), MPI_INFO_NULL, piece->comm, &window));
    else
        goes(piece, MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, piece->comm, &memory, &window));
    if (all_have_made(piece)) {
        MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
        if (piece->variant & 2)
            put_between_fences(piece, window, memory);
        else
            update_under_lock(piece, window);
    }
    if (window != MPI_WIN_NULL)
        CHECK_EQUAL(MPI_Win_free(&window), MPI_SUCCESS);
    free(own);
}

static void write_and_read_back(struct piece *piece, MPI_File file)
{
    MPI_Offset place = (MPI_Offset)piece->rank * piece->count * (MPI_Offset)sizeof(long);
    if (piece->variant % 2)
        goes(piece, MPI_File_write_at_all(file, place, piece->out, piece->count, MPI_LONG, MPI_STATUS_IGNORE));
    else
        goes(piece, MPI_File_write_ordered(file, piece->out, piece->count, MPI_LONG, MPI_STATUS_IGNORE));
    if (all_have_made(piece) &&
        goes(piece, MPI_File_read_at_all(file, place, piece->in, piece->count, MPI_LONG, MPI_STATUS_IGNORE)))
        check_block(piece, piece->in, piece->rank, 0);
}

static void use_file(struct piece *piece)
{
    MPI_File file = MPI_FILE_NULL;
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "mpix_sync_on_close", "false");
    if (piece->variant % 3) { /* through aggregators, in several rounds */
        MPI_Info_set(hints, "romio_cb_write", "enable");
        MPI_Info_set(hints, "romio_cb_read", "enable");
        MPI_Info_set(hints, "cb_buffer_size", "16384");
        MPI_Info_set(hints, "cb_nodes", "3");
    }
    goes(piece, MPI_File_open(piece->comm, piece->file_name, MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file));
    MPI_Info_free(&hints);
    if (all_have_made(piece)) {
        MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
        write_and_read_back(piece, file);
    }
    if (file != MPI_FILE_NULL)
        goes(piece, MPI_File_close(&file));
    CHECK(file == MPI_FILE_NULL);
}

int work_at_random(MPI_Comm comm, uint64_t seed, const char *file_name)
{
    static void (*const kinds[])(struct piece *) = {
        pass_round_ring,   gather_from_any_source, reduce_in_any_form, broadcast,
        exchange_with_all, make_communicator,      use_window,         use_file};
    static const int counts[] = {1, 5, 300, 3000, 40000};
    struct piece piece = {.comm = comm, .rank = rank_in(comm), .size = size_of(comm), .seed = seed};
    piece.next = (piece.rank + 1) % piece.size;
    piece.previous = (piece.rank + piece.size - 1) % piece.size;
    piece.count = counts[random_next(&seed) % (sizeof counts / sizeof *counts)];
    piece.variant = (int)(random_next(&seed) % 1000);
    piece.file_name = file_name;
    size_t items = (size_t)piece.count * (size_t)piece.size;
    piece.out = test_allocate(items, sizeof(long));
    piece.in = test_allocate(items, sizeof(long));
    for (size_t i = 0; i < items; i++)
        piece.out[i] = item(&piece, piece.rank, (int)i);
    if (getenv("ONLY_FILES"))
        use_file(&piece);
    else
        kinds[random_next(&seed) % (sizeof kinds / sizeof *kinds)](&piece);
    free(piece.out);
    free(piece.in);
    return piece.error;
}
