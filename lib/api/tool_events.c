/* Events for tools. One may be raised on any thread and under an endpoint's lock, so only a callback that is at least
 * thread safe runs at once. For any other, events wait until the registration is freed, or are counted as dropped. */
#include "api/tool.h"

#include "base/clock.h"
#include "base/info.h"
#include "base/memory.h"
#include "base/rank_host.h"
#include "endpoint/endpoint.h"
#include "watch/events.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WAITING = 16 * KIB, SAFETY_LEVELS = 4, THREAD_SAFE_LEVEL = 2 };

static const MPI_T_cb_safety safeties[SAFETY_LEVELS] = {MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED,
                                                        MPI_T_CB_REQUIRE_THREAD_SAFE,
                                                        MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

struct instance {
    enum event_kind kind;
    uint64_t time;
    int64_t fields[EVENT_FIELDS];
};

struct registration {
    struct list link;
    enum event_kind kind;
    const struct endpoint *rank; /* the thread rank that made it, if any: it hears only of its own events */
    struct callback {
        MPI_T_event_cb_function *function;
        void *state;
    } callbacks[SAFETY_LEVELS];
    MPI_T_event_dropped_cb_function *on_drop;
    struct instance *waiting;
    MPI_Count waited; /* those past MOST_WAITING were dropped */
};

static struct list registrations = {&registrations, &registrations};

static int count_fields(enum event_kind kind)
{
    int count = 0;
    while (count < EVENT_FIELDS && event_table[kind].fields[count])
        count++;
    return count;
}

/* The least demanding one that is safe enough, or NULL. */
static const struct callback *callback_for(const struct registration *registration, int level)
{
    while (level < SAFETY_LEVELS && !registration->callbacks[level].function)
        level++;
    return level < SAFETY_LEVELS ? &registration->callbacks[level] : NULL;
}

static void keep_for_later(struct registration *registration, const struct instance *instance)
{
    if (!registration->waiting)
        registration->waiting = allocate(MOST_WAITING * sizeof *instance);
    if (registration->waited < MOST_WAITING)
        registration->waiting[registration->waited] = *instance;
    registration->waited++;
}

static bool hears_of(const struct registration *registration, const struct instance *instance)
{
    return registration->kind == instance->kind && callback_for(registration, 0) &&
           (!registration->rank || registration->rank->index == instance->fields[0]);
}

static void notify_listeners(void *event)
{
    struct instance *instance = event;
    tool_lock();
    instance->time = clock_nanoseconds(); /* under the lock, so that the source is ordered */
    LIST_FOR_EACH (link, &registrations) {
        struct registration *registration = (struct registration *)link;
        const struct callback *callback = callback_for(registration, THREAD_SAFE_LEVEL);
        if (!hears_of(registration, instance))
            continue;
        if (callback && registration->rank == hosted_rank())
            callback->function((MPI_T_event_instance)instance, (MPI_T_event_registration)link,
                               MPI_T_CB_REQUIRE_THREAD_SAFE, callback->state);
        else
            keep_for_later(registration, instance);
    }
    tool_unlock();
}

/* The thread rank that has a callback to run at once, or NULL. */
static const struct endpoint *rank_to_call(const struct instance *instance)
{
    const struct endpoint *rank = NULL;
    tool_lock();
    LIST_FOR_EACH (link, &registrations) {
        const struct registration *registration = (struct registration *)link;
        if (registration->rank && hears_of(registration, instance) && callback_for(registration, THREAD_SAFE_LEVEL))
            rank = registration->rank;
    }
    tool_unlock();
    return rank;
}

void watch_event(enum event_kind kind, struct event_fields fields)
{
    struct instance instance = {.kind = kind};
    memcpy(instance.fields, fields.values, sizeof instance.fields);
    /* The rank's thread takes the lock itself, since a callback may make calls that need it. */
    const struct endpoint *rank = rank_to_call(&instance);
    if (rank)
        run_in_rank(rank, notify_listeners, &instance);
    else
        notify_listeners(&instance);
}

static void unregister(struct registration *registration)
{
    bool is_last = true;
    list_remove(&registration->link);
    LIST_FOR_EACH (link, &registrations)
        is_last &= ((struct registration *)link)->kind != registration->kind;
    if (is_last)
        atomic_store(&event_has_listeners[registration->kind], false);
}

void tool_drop_registrations(void)
{
    LIST_FOR_EACH (link, &registrations) {
        unregister((struct registration *)link);
        free(((struct registration *)link)->waiting);
        free(link);
    }
}

int PMPI_T_source_get_num(int *num_sources)
{
    ENTER_TOOL();
    REQUIRE(num_sources, MPI_T_ERR_INVALID);
    *num_sources = 1;
    return MPI_SUCCESS;
}

int PMPI_T_source_get_info(int source_index, char *name, int *name_len, char *desc, int *desc_len,
                           MPI_T_source_order *ordering, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
                           MPI_Info *info)
{
    ENTER_TOOL();
    REQUIRE_INDEX(source_index, 1);
    give_text("process", name, name_len);
    give_text("All threads of this process, by the clock of MPI_Wtime", desc, desc_len);
    GIVE(ordering, MPI_T_SOURCE_ORDERED);
    GIVE(ticks_per_second, SECONDS);
    GIVE(max_ticks, INT64_MAX);
    GIVE(info, info_handle(info_create()));
    return MPI_SUCCESS;
}

int PMPI_T_source_get_timestamp(int source_index, MPI_Count *timestamp)
{
    ENTER_TOOL();
    REQUIRE_INDEX(source_index, 1);
    GIVE(timestamp, (MPI_Count)clock_nanoseconds());
    return MPI_SUCCESS;
}

int PMPI_T_event_get_num(int *num_events)
{
    ENTER_TOOL();
    REQUIRE(num_events, MPI_T_ERR_INVALID);
    *num_events = EVENT_KINDS;
    return MPI_SUCCESS;
}

int PMPI_T_event_get_index(const char *name, int *event_index)
{
    ENTER_TOOL();
    return give_index(name, event_table, EVENT_KINDS, sizeof *event_table, event_index);
}

int PMPI_T_event_get_info(int event_index, char *name, int *name_len, int *verbosity, MPI_Datatype array_of_datatypes[],
                          MPI_Aint array_of_displacements[], int *num_elements, MPI_T_enum *enumtype, MPI_Info *info,
                          char *desc, int *desc_len, int *bind)
{
    ENTER_TOOL();
    REQUIRE_INDEX(event_index, EVENT_KINDS);
    const struct event_type *type = &event_table[event_index];
    int count = count_fields((enum event_kind)event_index);
    for (int i = 0; num_elements && i < *num_elements && i < count; i++) {
        if (array_of_datatypes)
            array_of_datatypes[i] = MPI_COUNT;
        if (array_of_displacements)
            array_of_displacements[i] = i * (MPI_Aint)sizeof(MPI_Count);
    }
    give_text(type->name, name, name_len);
    give_text(type->meaning, desc, desc_len);
    GIVE(num_elements, count);
    GIVE(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    GIVE(enumtype, enumeration_handle((struct enumeration){type->name, type->fields, count}));
    GIVE(info, info_handle(info_create()));
    GIVE(bind, MPI_T_BIND_NO_OBJECT);
    return MPI_SUCCESS;
}

int PMPI_T_event_handle_alloc(int event_index, void *obj_handle UNUSED, MPI_Info info UNUSED,
                              MPI_T_event_registration *event_registration)
{
    ENTER_TOOL();
    REQUIRE_INDEX(event_index, EVENT_KINDS);
    REQUIRE(event_registration, MPI_T_ERR_INVALID);
    struct registration *registration = allocate_zeroed(1, sizeof *registration);
    registration->kind = (enum event_kind)event_index;
    registration->rank = hosted_rank();
    list_append(&registrations, &registration->link);
    atomic_store(&event_has_listeners[event_index], true);
    *event_registration = (MPI_T_event_registration)registration;
    return MPI_SUCCESS;
}

static int find_level(MPI_T_event_registration handle, MPI_T_cb_safety safety, int *level)
{
    REQUIRE(handle_is_in(&registrations, handle), MPI_T_ERR_INVALID_HANDLE);
    for (*level = 0; *level < SAFETY_LEVELS; ++*level)
        if (safeties[*level] == safety)
            return MPI_SUCCESS;
    return MPI_T_ERR_INVALID;
}

int PMPI_T_event_register_callback(MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                                   MPI_Info info UNUSED, void *user_data, MPI_T_event_cb_function event_cb_function)
{
    rank_expects_callbacks();
    ENTER_TOOL();
    int level;
    TRY(find_level(event_registration, cb_safety, &level));
    ((struct registration *)event_registration)->callbacks[level] = (struct callback){event_cb_function, user_data};
    return MPI_SUCCESS;
}

int PMPI_T_event_set_dropped_handler(MPI_T_event_registration event_registration,
                                     MPI_T_event_dropped_cb_function dropped_cb_function)
{
    ENTER_TOOL();
    REQUIRE(handle_is_in(&registrations, event_registration), MPI_T_ERR_INVALID_HANDLE);
    ((struct registration *)event_registration)->on_drop = dropped_cb_function;
    return MPI_SUCCESS;
}

static int withdraw(MPI_T_event_registration handle)
{
    ENTER_TOOL();
    REQUIRE(handle_is_in(&registrations, handle), MPI_T_ERR_INVALID_HANDLE);
    unregister((struct registration *)handle);
    return MPI_SUCCESS;
}

int PMPI_T_event_handle_free(MPI_T_event_registration event_registration, void *user_data,
                             MPI_T_event_free_cb_function free_cb_function)
{
    TRY(withdraw(event_registration));
    struct registration *registration = (struct registration *)event_registration;
    const struct callback *callback = callback_for(registration, 0);
    for (MPI_Count i = 0; callback && i < registration->waited && i < MOST_WAITING; i++)
        callback->function((MPI_T_event_instance)&registration->waiting[i], event_registration, MPI_T_CB_REQUIRE_NONE,
                           callback->state);
    if (registration->on_drop && registration->waited > MOST_WAITING)
        registration->on_drop(registration->waited - MOST_WAITING, event_registration, 0, MPI_T_CB_REQUIRE_NONE,
                              callback ? callback->state : NULL);
    if (free_cb_function)
        free_cb_function(event_registration, MPI_T_CB_REQUIRE_NONE, user_data);
    free(registration->waiting);
    free(registration);
    return MPI_SUCCESS;
}

/* No hint has a meaning here, so none is ever in use. */
static int use_hints(MPI_T_event_registration handle, MPI_T_cb_safety safety, MPI_Info given, MPI_Info *used)
{
    ENTER_TOOL();
    int level;
    struct info *hints;
    TRY(find_level(handle, safety, &level));
    REQUIRE(info_resolve(given, &hints) == MPI_SUCCESS, MPI_T_ERR_INVALID);
    GIVE(used, info_handle(info_create()));
    return MPI_SUCCESS;
}

int PMPI_T_event_handle_set_info(MPI_T_event_registration event_registration, MPI_Info info)
{
    return use_hints(event_registration, MPI_T_CB_REQUIRE_NONE, info, NULL);
}

int PMPI_T_event_handle_get_info(MPI_T_event_registration event_registration, MPI_Info *info_used)
{
    return use_hints(event_registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, info_used);
}

int PMPI_T_event_callback_set_info(MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                                   MPI_Info info)
{
    return use_hints(event_registration, cb_safety, info, NULL);
}

int PMPI_T_event_callback_get_info(MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                                   MPI_Info *info_used)
{
    return use_hints(event_registration, cb_safety, MPI_INFO_NULL, info_used);
}

static int check_instance(MPI_T_event_instance instance, const void *result)
{
    ENTER_TOOL();
    REQUIRE(instance, MPI_T_ERR_INVALID_HANDLE);
    return result ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

int PMPI_T_event_read(MPI_T_event_instance event_instance, int element_index, void *buffer)
{
    const struct instance *instance = (const struct instance *)event_instance;
    TRY(check_instance(event_instance, buffer));
    REQUIRE_INDEX(element_index, count_fields(instance->kind));
    memcpy(buffer, &instance->fields[element_index], sizeof(MPI_Count));
    return MPI_SUCCESS;
}

int PMPI_T_event_copy(MPI_T_event_instance event_instance, void *buffer)
{
    const struct instance *instance = (const struct instance *)event_instance;
    TRY(check_instance(event_instance, buffer));
    memcpy(buffer, instance->fields, (size_t)count_fields(instance->kind) * sizeof(MPI_Count));
    return MPI_SUCCESS;
}

int PMPI_T_event_get_timestamp(MPI_T_event_instance event_instance, MPI_Count *event_timestamp)
{
    TRY(check_instance(event_instance, event_timestamp));
    *event_timestamp = (MPI_Count)((const struct instance *)event_instance)->time;
    return MPI_SUCCESS;
}

int PMPI_T_event_get_source(MPI_T_event_instance event_instance, int *source_index)
{
    TRY(check_instance(event_instance, source_index));
    *source_index = 0;
    return MPI_SUCCESS;
}
