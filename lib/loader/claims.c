#include "loader/claims.h"

#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "loader/overlay.h"

#include <errno.h>
#include <sys/mman.h>

struct claim {
    struct list link;
    uintptr_t start, end;
    struct rank *owner;
};

static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list claims = {&claims, &claims};

void claims_add(const char *call, void *start, size_t bytes)
{
    struct claim wanted = {.start = (uintptr_t)start, .end = (uintptr_t)start + bytes, .owner = current_rank()};
    pthread_mutex_lock(&claims_lock);
    LIST_FOR_EACH (link, &claims) {
        const struct claim *claim = CONTAINER_OF(link, struct claim, link);
        if (claim->owner != wanted.owner && claim->start < wanted.end && wanted.start < claim->end)
            die("%s asks for the fixed address %p, which rank %d has mapped, and thread ranks share one address space; "
                "let the kernel choose the address, or run the program as processes",
                call, start, claim->owner->number);
    }
    if (msync(start, bytes, MS_ASYNC) != 0 && errno == ENOMEM) {
        struct claim *claim = allocate(sizeof *claim);
        *claim = wanted;
        list_append(&claims, &claim->link);
        wanted.owner->claim_count++;
    }
    pthread_mutex_unlock(&claims_lock);
}

void claims_drop(void *start, size_t bytes)
{
    struct rank *rank = current_rank();
    if (rank->claim_count == 0)
        return;
    pthread_mutex_lock(&claims_lock);
    LIST_FOR_EACH (link, &claims) {
        struct claim *claim = CONTAINER_OF(link, struct claim, link);
        if (claim->owner == rank && claim->start >= (uintptr_t)start && claim->end <= (uintptr_t)start + bytes) {
            list_remove(link);
            free(claim);
            rank->claim_count--;
        }
    }
    pthread_mutex_unlock(&claims_lock);
}
