#include "net/goodbye.h"

#include "base/error.h"
#include "base/memory.h"
#include "net/listen.h"
#include "net/ucx_connection.h"

#include <string.h>

struct flush {
    struct list link;
    void *request;
    int process;
};

static void start_flush(const struct ucx_connection *connection, struct list *flushes)
{
    int process = address_process(connection->to);
    if (connection->has_failed || liveness_is_gone(process))
        return;
    ucs_status_ptr_t request = ucp_ep_flush_nbx(connection->ucx, &(ucp_request_param_t){0});
    if (!UCS_PTR_IS_PTR(request)) {
        check_outcome(UCS_PTR_STATUS(request), process, LOSS_OF_CONNECTION);
        return;
    }
    struct flush *flush = allocate(sizeof *flush);
    *flush = (struct flush){.request = request, .process = process};
    list_append(flushes, &flush->link);
}

void worker_flush(struct worker *worker, struct list *flushes)
{
    size_t cursor = 0;
    for (const struct ucx_connection *connection = table_next(&worker->connections, &cursor); connection;
         connection = table_next(&worker->connections, &cursor))
        start_flush(connection, flushes);
}

bool flushes_are_over(struct list *flushes)
{
    LIST_FOR_EACH (link, flushes) {
        struct flush *flush = CONTAINER_OF(link, struct flush, link);
        ucs_status_t status = ucp_request_check_status(flush->request);
        if (status != UCS_INPROGRESS)
            check_outcome(status, flush->process, LOSS_OF_CONNECTION);
        else if (!liveness_is_gone(flush->process))
            return false;
        ucp_request_free(flush->request);
        list_remove(link);
        free(flush);
    }
    return true;
}

void goodbyes_say(struct list *flushes)
{
    size_t count;
    struct owed_goodbye *owed = liveness_take_leave(&count);
    for (size_t i = 0; i < count; i++) {
        if (liveness_has_hung_up(owed[i].process))
            continue;
        const struct ucx_connection *connection = ucx_connection_to(worker_at(0), address_of(owed[i].process, 0));
        ucx_connection_greet(connection, GREETING_GOODBYE, owed[i].meetings);
        start_flush(connection, flushes);
    }
    free(owed);
}

static ucs_status_t greeting_arrived(void *state, const void *header UNUSED, size_t header_bytes UNUSED, void *data,
                                     size_t bytes, const ucp_am_recv_param_t *how)
{
    struct worker *worker = state;
    struct greeting greeting;
    if (data_is_still_remote(how) || !worker_admits(worker, data, bytes))
        return UCS_OK;
    if (bytes != sizeof greeting)
        die("a malformed greeting came over the network: it has %zu bytes, not %zu", bytes, sizeof greeting);
    memcpy(&greeting, data, sizeof greeting);
    worker->was_greeted = true;
    if (greeting.kind == GREETING_GOODBYE)
        liveness_note_goodbye(greeting.process, greeting.meetings);
    else
        liveness_note_greeting(greeting.process);
    return UCS_OK;
}

int greetings_listen(struct worker *worker)
{
    return listen_for(worker, HANDLER_GREETING, greeting_arrived);
}
