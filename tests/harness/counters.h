/* Reading the library's counters through MPI_T. */
#pragma once

#include "harness.h"

/* Counts from its start, for the caller's rank. */
struct counter {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
};

static inline struct counter counter_start(const char *name)
{
    struct counter counter;
    int provided, index, count;
    CHECK_EQUAL(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided), MPI_SUCCESS);
    if (MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index) != MPI_SUCCESS)
        test_failed(__FILE__, __LINE__, "there is no counter %s", name);
    CHECK_EQUAL(MPI_T_pvar_session_create(&counter.session), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_pvar_handle_alloc(counter.session, index, NULL, &counter.handle, &count), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_pvar_start(counter.session, counter.handle), MPI_SUCCESS);
    return counter;
}

static inline long long counter_stop(struct counter counter)
{
    unsigned long long value;
    CHECK_EQUAL(MPI_T_pvar_read(counter.session, counter.handle, &value), MPI_SUCCESS);
    MPI_T_pvar_session_free(&counter.session);
    MPI_T_finalize();
    return (long long)value;
}
