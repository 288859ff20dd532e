#include "runtime/strangers.h"

#include "base/digest.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/table.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    uint64_t key, bytes;
};

struct stranger {
    struct card *card;
    long uses;
};

static pthread_mutex_t strangers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table strangers; /* by process */
static _Atomic bool were_met;

struct card *card_add(struct card *card, const char *key, const void *data, size_t bytes)
{
    size_t before = card ? card->bytes : sizeof *card, added = sizeof(struct entry) + round_up(bytes, sizeof(uint64_t));
    card = reallocate(card ? card : allocate_zeroed(1, sizeof *card), before + added, 1);
    struct entry *entry = memset((char *)card + before, 0, added);
    *entry = (struct entry){digest_add_text(0, key), bytes};
    memcpy(entry + 1, data, bytes);
    card->bytes = before + added;
    return card;
}

void *card_read(const struct card *card, const char *key, size_t *bytes)
{
    for (size_t at = sizeof *card; card && at < card->bytes;) {
        const struct entry *entry = (const void *)((const char *)card + at);
        if (entry->key == digest_add_text(0, key))
            return memcpy(allocate(*bytes = entry->bytes), entry + 1, entry->bytes);
        at += sizeof *entry + round_up(entry->bytes, sizeof(uint64_t));
    }
    return NULL;
}

/* Takes the lock, and gives NULL for an unknown process. */
static struct stranger *hold(int process)
{
    pthread_mutex_lock(&strangers_lock);
    return table_get(&strangers, table_key_of((uint64_t)process));
}

static void let_go(void)
{
    pthread_mutex_unlock(&strangers_lock);
}

void stranger_note(const struct card *card)
{
    struct stranger *stranger = hold(card->process);
    if (!stranger)
        table_set(&strangers, table_key_of((uint64_t)card->process), stranger = allocate_zeroed(1, sizeof *stranger));
    if (!stranger->card || stranger->card->bytes < card->bytes) { /* cards only grow, and an old one may come late */
        free(stranger->card);
        stranger->card = memcpy(allocate(card->bytes), card, card->bytes);
    }
    atomic_store(&were_met, true);
    let_go();
}

void stranger_drop(int process)
{
    struct stranger *stranger = hold(process);
    table_remove(&strangers, table_key_of((uint64_t)process));
    let_go();
    free(stranger->card);
    free(stranger);
}

void strangers_clear(void)
{
    for (const struct stranger *any; (any = table_next(&strangers, &(size_t){0}));)
        stranger_drop(any->card->process);
    table_clear(&strangers);
}

bool strangers_were_met(void)
{
    return atomic_load(&were_met);
}

uint64_t stranger_job(int process)
{
    const struct stranger *stranger = hold(process);
    uint64_t job = stranger ? stranger->card->job : 0;
    let_go();
    return job;
}

int stranger_rank(int process)
{
    const struct stranger *stranger = hold(process);
    int rank = stranger ? stranger->card->rank : -1;
    let_go();
    return rank;
}

void *stranger_read(int process, const char *key, size_t *bytes)
{
    const struct stranger *stranger = hold(process);
    void *data = stranger ? card_read(stranger->card, key, bytes) : NULL;
    let_go();
    return data;
}

void stranger_count_use(int process, int change)
{
    struct stranger *stranger = hold(process);
    if (stranger)
        stranger->uses += change;
    let_go();
}

bool stranger_is_connected(int process)
{
    const struct stranger *stranger = hold(process);
    bool is_connected = stranger && stranger->uses > 0;
    let_go();
    return is_connected;
}

int *strangers_unconnected(size_t *count)
{
    pthread_mutex_lock(&strangers_lock);
    int *processes = allocate_zeroed(strangers.count, sizeof *processes);
    size_t cursor = *count = 0;
    for (const struct stranger *stranger; (stranger = table_next(&strangers, &cursor));)
        if (stranger->uses == 0)
            processes[(*count)++] = stranger->card->process;
    let_go();
    return processes;
}

int strangers_find_room(int count, int limit, int taken_first, int taken_count)
{
    enum { ATTEMPTS = 100 };
    int first = 0;
    bool is_free = false;
    pthread_mutex_lock(&strangers_lock);
    for (int attempt = 0; attempt < ATTEMPTS && !is_free; attempt++) {
        first = (int)(random_number() % (uint64_t)(limit - count + 1));
        is_free = first + count <= taken_first || first >= taken_first + taken_count;
        for (int process = first; is_free && process < first + count; process++)
            is_free = !table_get(&strangers, table_key_of((uint64_t)process));
    }
    let_go();
    return first;
}
