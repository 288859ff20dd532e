/* The counters of the FIFOs as performance variables. A handle that an attached thread makes speaks for that thread's
 * endpoint, and any other for the whole process. */
#include "api/tool.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/library_state.h"
#include "endpoint/endpoint.h"
#include "fifo/pool.h"
#include "watch/counters.h"

#include <stdlib.h>

enum { WHOLE_PROCESS = -1 };

static const int classes[] = {[COUNTS_EVENTS] = MPI_T_PVAR_CLASS_COUNTER,
                              [SUMS_BYTES] = MPI_T_PVAR_CLASS_AGGREGATE,
                              [SUMS_NANOSECONDS] = MPI_T_PVAR_CLASS_TIMER,
                              [SHOWS_LEVEL] = MPI_T_PVAR_CLASS_LEVEL};

struct tool_session {
    struct list link;
    struct list gauges;
};

struct gauge {
    struct list link;
    const struct counter *counter;
    int endpoint;
    bool is_started;
    uint64_t value;
    uint64_t last_seen; /* the counter, when the value was last brought up to date */
};

static struct list sessions = {&sessions, &sessions};

static bool is_level(const struct counter *counter)
{
    return counter->kind == SHOWS_LEVEL;
}

static void update(struct gauge *gauge)
{
    uint64_t now = 0;
    if (!library_is_running())
        return;
    for (int fifo = 0; fifo < pool.size; fifo++)
        if (gauge->endpoint == WHOLE_PROCESS || gauge->endpoint == atomic_load(&pool_slot(fifo)->owner))
            now += counter_read(gauge->counter, pool_slot(fifo));
    if (is_level(gauge->counter))
        gauge->value = now;
    else if (gauge->is_started && now > gauge->last_seen) /* it falls when a FIFO is dealt away */
        gauge->value += now - gauge->last_seen;
    gauge->last_seen = now;
}

int PMPI_T_pvar_get_num(int *num_pvar)
{
    ENTER_TOOL();
    REQUIRE(num_pvar, MPI_T_ERR_INVALID);
    *num_pvar = COUNTERS;
    return MPI_SUCCESS;
}

int PMPI_T_pvar_get_index(const char *name, int var_class, int *pvar_index)
{
    ENTER_TOOL();
    int index;
    REQUIRE(pvar_index, MPI_T_ERR_INVALID);
    TRY(give_index(name, counter_table, COUNTERS, sizeof *counter_table, &index));
    REQUIRE(classes[counter_table[index].kind] == var_class, MPI_T_ERR_INVALID_NAME);
    *pvar_index = index;
    return MPI_SUCCESS;
}

int PMPI_T_pvar_get_info(int pvar_index, char *name, int *name_len, int *verbosity, int *var_class,
                         MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
                         int *readonly, int *continuous, int *atomic)
{
    ENTER_TOOL();
    REQUIRE_INDEX(pvar_index, COUNTERS);
    const struct counter *counter = &counter_table[pvar_index];
    give_text(counter->name, name, name_len);
    give_text(counter->meaning, desc, desc_len);
    GIVE(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    GIVE(var_class, classes[counter->kind]);
    GIVE(datatype, counter->kind == SUMS_NANOSECONDS ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG);
    GIVE(enumtype, MPI_T_ENUM_NULL);
    GIVE(bind, MPI_T_BIND_NO_OBJECT);
    GIVE(readonly, is_level(counter));
    GIVE(continuous, is_level(counter));
    GIVE(atomic, !is_level(counter));
    return MPI_SUCCESS;
}

int PMPI_T_pvar_session_create(MPI_T_pvar_session *session)
{
    ENTER_TOOL();
    REQUIRE(session, MPI_T_ERR_INVALID);
    struct tool_session *made = allocate(sizeof *made);
    list_init(&made->gauges);
    list_append(&sessions, &made->link);
    *session = (MPI_T_pvar_session)made;
    return MPI_SUCCESS;
}

static void drop_session(struct tool_session *session)
{
    for (struct list *gauge; (gauge = list_pop(&session->gauges));)
        free(gauge);
    list_remove(&session->link);
    free(session);
}

void tool_drop_sessions(void)
{
    LIST_FOR_EACH (link, &sessions)
        drop_session((struct tool_session *)link);
}

int PMPI_T_pvar_session_free(MPI_T_pvar_session *session)
{
    ENTER_TOOL();
    REQUIRE(session && handle_is_in(&sessions, *session), MPI_T_ERR_INVALID_SESSION);
    drop_session((struct tool_session *)*session);
    *session = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

int PMPI_T_pvar_handle_alloc(MPI_T_pvar_session session, int pvar_index, void *obj_handle UNUSED,
                             MPI_T_pvar_handle *handle, int *count)
{
    ENTER_TOOL();
    REQUIRE(handle_is_in(&sessions, session), MPI_T_ERR_INVALID_SESSION);
    REQUIRE_INDEX(pvar_index, COUNTERS);
    REQUIRE(handle && count, MPI_T_ERR_INVALID);
    struct gauge *gauge = allocate(sizeof *gauge);
    *gauge = (struct gauge){.counter = &counter_table[pvar_index],
                            .endpoint = endpoint_attached() ? endpoint_attached()->index : WHOLE_PROCESS};
    list_append(&((struct tool_session *)session)->gauges, &gauge->link);
    *handle = (MPI_T_pvar_handle)gauge;
    *count = 1;
    return MPI_SUCCESS;
}

static int find_gauge(MPI_T_pvar_session session, MPI_T_pvar_handle handle, struct gauge **gauge)
{
    REQUIRE(handle_is_in(&sessions, session), MPI_T_ERR_INVALID_SESSION);
    REQUIRE(handle_is_in(&((struct tool_session *)session)->gauges, handle), MPI_T_ERR_INVALID_HANDLE);
    *gauge = (struct gauge *)handle;
    update(*gauge);
    return MPI_SUCCESS;
}

int PMPI_T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
{
    ENTER_TOOL();
    struct gauge *gauge;
    REQUIRE(handle, MPI_T_ERR_INVALID_HANDLE);
    TRY(find_gauge(session, *handle, &gauge));
    list_remove(&gauge->link);
    free(gauge);
    *handle = MPI_T_PVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

enum change { START, STOP, RESET };

static int change(MPI_T_pvar_session session, MPI_T_pvar_handle handle, enum change what)
{
    ENTER_TOOL();
    struct gauge *gauge;
    if (handle == MPI_T_PVAR_ALL_HANDLES && handle_is_in(&sessions, session)) {
        LIST_FOR_EACH (link, &((struct tool_session *)session)->gauges)
            change(session, (MPI_T_pvar_handle)link, what);
        return MPI_SUCCESS;
    }
    TRY(find_gauge(session, handle, &gauge));
    REQUIRE(!is_level(gauge->counter), what == RESET ? MPI_T_ERR_PVAR_NO_WRITE : MPI_T_ERR_PVAR_NO_STARTSTOP);
    if (what == RESET)
        gauge->value = 0;
    else
        gauge->is_started = what == START;
    return MPI_SUCCESS;
}

int PMPI_T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change(session, handle, START);
}

int PMPI_T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change(session, handle, STOP);
}

int PMPI_T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change(session, handle, RESET);
}

static int read_gauge(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf, bool resets)
{
    ENTER_TOOL();
    struct gauge *gauge;
    TRY(find_gauge(session, handle, &gauge));
    REQUIRE(buf, MPI_T_ERR_INVALID);
    REQUIRE(!resets || !is_level(gauge->counter), MPI_T_ERR_PVAR_NO_WRITE);
    if (gauge->counter->kind == SUMS_NANOSECONDS)
        *(double *)buf = (double)gauge->value / SECONDS;
    else
        *(unsigned long long *)buf = gauge->value;
    if (resets)
        gauge->value = 0;
    return MPI_SUCCESS;
}

int PMPI_T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    return read_gauge(session, handle, buf, false);
}

int PMPI_T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    return read_gauge(session, handle, buf, true);
}

int PMPI_T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf)
{
    ENTER_TOOL();
    struct gauge *gauge;
    TRY(find_gauge(session, handle, &gauge));
    REQUIRE(!is_level(gauge->counter), MPI_T_ERR_PVAR_NO_WRITE);
    REQUIRE(buf, MPI_T_ERR_INVALID);
    if (gauge->counter->kind == SUMS_NANOSECONDS)
        gauge->value = (uint64_t)(*(const double *)buf * SECONDS);
    else
        gauge->value = *(const unsigned long long *)buf;
    return MPI_SUCCESS;
}
