/* Performance variables follow the queues of the caller's rank, and events tell of each early message. */
#include "harness.h"

#include <stdatomic.h>
#include <unistd.h>

#define CHECK_SUCCESS(call) CHECK_EQUAL(call, MPI_SUCCESS)

enum { MESSAGES = 5, TAG = 4711, LAST_TAG = 1 };

static MPI_T_pvar_handle gauge(MPI_T_pvar_session session, const char *name, int class)
{
    int index, count, continuous;
    MPI_T_pvar_handle handle;
    CHECK_SUCCESS(MPI_T_pvar_get_index(name, class, &index));
    CHECK_SUCCESS(
        MPI_T_pvar_get_info(index, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &continuous, NULL));
    CHECK_SUCCESS(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK_EQUAL(MPI_T_pvar_start(session, handle), continuous ? MPI_T_ERR_PVAR_NO_STARTSTOP : MPI_SUCCESS);
    return handle;
}

static unsigned long long value_of(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    unsigned long long value;
    CHECK_SUCCESS(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void count_event(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety,
                        void *count)
{
    (void)registration, (void)safety;
    MPI_Count tag, fields[4], then, now;
    int source;
    MPI_T_event_read(event, 2, &tag);
    MPI_T_event_copy(event, fields);
    MPI_T_event_get_timestamp(event, &then);
    MPI_T_event_get_source(event, &source);
    MPI_T_source_get_timestamp(source, &now);
    CHECK(tag == fields[2] && then <= now);
    *(_Atomic int *)count += tag == TAG && fields[3] == sizeof(int);
}

static MPI_T_event_registration listen_with(MPI_T_cb_safety safety, _Atomic int *count)
{
    int index, fields = 0, sources;
    MPI_Count ticks;
    MPI_Info hints;
    MPI_T_event_registration registration;
    CHECK(MPI_T_source_get_num(&sources) == MPI_SUCCESS && sources == 1);
    CHECK(MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, NULL, &ticks, NULL, NULL) == MPI_SUCCESS &&
          ticks == 1000000000);
    CHECK_SUCCESS(MPI_T_event_get_index("unexpected_message", &index));
    MPI_T_event_get_info(index, NULL, NULL, NULL, NULL, NULL, &fields, NULL, NULL, NULL, NULL, NULL);
    CHECK_EQUAL(fields, 4);
    CHECK_SUCCESS(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    CHECK_SUCCESS(MPI_T_event_register_callback(registration, safety, MPI_INFO_NULL, (void *)count, count_event));
    CHECK_SUCCESS(MPI_T_event_set_dropped_handler(registration, NULL));
    CHECK_SUCCESS(MPI_T_event_handle_get_info(registration, &hints));
    CHECK_SUCCESS(MPI_T_event_callback_set_info(registration, safety, hints));
    MPI_Info_free(&hints);
    CHECK_SUCCESS(MPI_T_event_callback_get_info(registration, safety, &hints));
    CHECK_SUCCESS(MPI_T_event_handle_set_info(registration, hints));
    MPI_Info_free(&hints);
    return registration;
}

static void watch(MPI_Comm comm)
{
    int data;
    _Atomic int at_once = 0, later = 0;
    unsigned long long value;
    MPI_Request request;
    MPI_T_pvar_session session;
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &data);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle posted = gauge(session, "posted_receives", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle queued = gauge(session, "unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle early = gauge(session, "unexpected_arrivals", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_event_registration safe = listen_with(MPI_T_CB_REQUIRE_THREAD_SAFE, &at_once),
                             plain = listen_with(MPI_T_CB_REQUIRE_NONE, &later);

    MPI_Irecv(NULL, 0, MPI_INT, 1, LAST_TAG, comm, &request);
    CHECK_EQUAL(value_of(session, posted), 1);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, comm);
    while (at_once < MESSAGES) /* so the helper takes the messages, and calls back */
        usleep(1000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value_of(session, posted) == 0 && value_of(session, queued) == MESSAGES && at_once == MESSAGES && later == 0);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Recv(&data, 1, MPI_INT, 1, TAG, comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value_of(session, queued), 0);

    CHECK_SUCCESS(MPI_T_pvar_stop(session, MPI_T_PVAR_ALL_HANDLES));
    CHECK(MPI_T_pvar_readreset(session, early, &value) == MPI_SUCCESS && value == MESSAGES &&
          value_of(session, early) == 0);
    CHECK(MPI_T_pvar_write(session, early, &value) == MPI_SUCCESS && value_of(session, early) == MESSAGES);
    CHECK_EQUAL(MPI_T_pvar_reset(session, queued), MPI_T_ERR_PVAR_NO_WRITE);
    MPI_T_event_handle_free(safe, NULL, NULL);
    MPI_T_event_handle_free(plain, NULL, NULL);
    CHECK_EQUAL(later, MESSAGES);
    CHECK_SUCCESS(MPI_T_pvar_handle_free(session, &early));
    CHECK_SUCCESS(MPI_T_pvar_session_free(&session));
    MPI_T_finalize();
    MPI_Send(NULL, 0, MPI_INT, 1, 0, comm);
}

void run_test(MPI_Comm comm)
{
    if (rank_in(comm) == 0) {
        watch(comm);
        return;
    }
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Send(&i, 1, MPI_INT, 0, TAG, comm);
    MPI_Send(NULL, 0, MPI_INT, 0, LAST_TAG, comm);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
}
