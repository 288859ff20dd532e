#include "net/registration.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "net/fabric.h"
#include "net/ucx_manners.h"

#include <pthread.h>
#include <ucp/api/ucp.h>

static pthread_mutex_t registrations_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table registrations; /* by their addresses */

static ucs_status_t pin(const void *base, size_t bytes, ucp_mem_h *memory)
{
    ucp_mem_map_params_t wanted = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                   .address = (void *)(uintptr_t)base,
                                   .length = bytes};
    return ucp_mem_map(fabric.context, &wanted, memory);
}

/* UCX's cache keeps what this pins for the transfer that follows, and answers for a buffer that it has seen before. */
bool fabric_can_pin(const void *base, size_t bytes)
{
    if (!fabric.has_rdma)
        return true;
    ucp_mem_h memory;
    ucx_log_mute(true);
    ucs_status_t status = pin(base, bytes, &memory);
    ucx_log_mute(false);
    if (status == UCS_OK)
        ucp_mem_unmap(fabric.context, memory);
    return status == UCS_OK;
}

static ucs_status_t pin_and_pack_key(void *base, size_t bytes, struct registration *registration)
{
    ucs_status_t status = pin(base, bytes, &registration->memory);
    if (status != UCS_OK)
        return status;
    status = ucp_rkey_pack(fabric.context, registration->memory, &registration->key, &registration->key_bytes);
    if (status != UCS_OK)
        ucp_mem_unmap(fabric.context, registration->memory);
    return status;
}

struct registration *fabric_register(void *base, size_t bytes)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    struct registration *registration = allocate(sizeof *registration);
    ucs_status_t status = pin_and_pack_key(base, bytes, registration);
    if (status != UCS_OK) {
        if (!atomic_flag_test_and_set(&has_warned))
            warning("UCX cannot register a window of %zu bytes (%s), so puts and gets there need this process's help%s",
                    bytes, ucs_status_string(status), fabric_blame_memory_limit());
        free(registration);
        return NULL;
    }
    pthread_mutex_lock(&registrations_lock);
    table_set(&registrations, table_key_of((uintptr_t)registration), registration);
    pthread_mutex_unlock(&registrations_lock);
    return registration;
}

void fabric_deregister(struct registration *registration)
{
    pthread_mutex_lock(&registrations_lock);
    table_remove(&registrations, table_key_of((uintptr_t)registration));
    pthread_mutex_unlock(&registrations_lock);
    ucp_rkey_buffer_release(registration->key);
    ucp_mem_unmap(fabric.context, registration->memory);
    free(registration);
}

void registrations_discard(void)
{
    while (registrations.count > 0) {
        size_t cursor = 0;
        fabric_deregister(table_next(&registrations, &cursor));
    }
    table_clear(&registrations);
}
