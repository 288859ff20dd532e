/* Tells of what the checker finds. A program that has its errors returned may well drop them. */
#include "base/digest.h"
#include "base/hooks.h"
#include "base/table.h"
#include "endpoint/comm_core.h"
#include "watch/ranks.h"
#include "watch/source_line.h"

#include <pthread.h>
#include <unistd.h>

enum { MOST_FINDINGS_TOLD = 100 };

/* A mistake in a loop is told once. */
static bool is_worth_telling(uint64_t digest)
{
    static pthread_mutex_t told_lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table told;
    pthread_mutex_lock(&told_lock);
    bool is_new = told.count <= MOST_FINDINGS_TOLD && !table_get(&told, table_key_of(digest));
    if (is_new)
        table_set(&told, table_key_of(digest), &told);
    bool is_too_many = is_new && told.count > MOST_FINDINGS_TOLD;
    pthread_mutex_unlock(&told_lock);
    if (is_too_many)
        error_print("WEFT_CHECK: there are over %d findings, and the rest are not shown", MOST_FINDINGS_TOLD);
    return is_new && !is_too_many;
}

static void tell(const struct endpoint *endpoint, int code)
{
    char text[MPI_MAX_ERROR_STRING], line[SOURCE_LINE_BYTES] = "";
    error_describe(code, text);
    /* The helper may match a message, and its stack says nothing of the program. */
    if (thread_self()->profile) {
        struct call_stack stack = call_stack_here();
        source_line(getpid(), program_frame(getpid(), &stack), line);
    }
    int rank = watched_rank_at(endpoint->address);
    uint64_t digest = digest_add_text(digest_add_text((uint64_t)rank, text), line);
    if (is_worth_telling(digest))
        error_print("WEFT_CHECK: %s (rank %d%s%s)", text, rank, *line ? ", at " : "", line);
}

int check_finding(const struct comm_core *comm, int code)
{
    if (code == MPI_SUCCESS)
        return code;
    bool will_be_printed = settings.checks == CHECKS_ON && comm && errhandler_slot_is_fatal(&comm->errhandler);
    if (!will_be_printed)
        tell(comm ? comm->endpoint : endpoint_of_caller(), code);
    return settings.checks == CHECKS_WARN ? MPI_SUCCESS : code;
}
