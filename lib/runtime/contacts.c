#include "runtime/contacts.h"

#include "base/digest.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/table.h"
#include "runtime/deaths.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    uint64_t key, bytes;
};

struct contact {
    struct card *card;
    long uses;
};

static pthread_mutex_t contacts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table contacts; /* by process */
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
    for (size_t at = sizeof *card; card && at + sizeof(struct entry) <= card->bytes;) {
        const struct entry *entry = (const void *)((const char *)card + at);
        if (entry->bytes > card->bytes - at - sizeof *entry)
            return NULL; /* it was damaged in the launcher's store */
        if (entry->key == digest_add_text(0, key))
            return memcpy(allocate(*bytes = entry->bytes), entry + 1, entry->bytes);
        at += sizeof *entry + round_up(entry->bytes, sizeof(uint64_t));
    }
    return NULL;
}

/* Takes the lock, and gives NULL for an unknown process. */
static struct contact *hold(int process)
{
    pthread_mutex_lock(&contacts_lock);
    return table_get(&contacts, table_key_of((uint64_t)process));
}

static void let_go(void)
{
    pthread_mutex_unlock(&contacts_lock);
}

void contact_note(const struct card *card)
{
    struct contact *contact = hold(card->process);
    if (!contact)
        table_set(&contacts, table_key_of((uint64_t)card->process), contact = allocate_zeroed(1, sizeof *contact));
    if (!contact->card || contact->card->bytes < card->bytes) { /* cards only grow, and an old one may come late */
        free(contact->card);
        contact->card = memcpy(allocate(card->bytes), card, card->bytes);
    }
    atomic_store(&were_met, true);
    let_go();
}

void contact_drop(int process)
{
    struct contact *contact = hold(process);
    table_remove(&contacts, table_key_of((uint64_t)process));
    let_go();
    free(contact->card);
    free(contact);
}

void contacts_clear(void)
{
    for (const struct contact *any; (any = table_next(&contacts, &(size_t){0}));)
        contact_drop(any->card->process);
    table_clear(&contacts);
}

bool contacts_were_met(void)
{
    return atomic_load(&were_met);
}

uint64_t contact_identity(int process)
{
    const struct contact *contact = hold(process);
    uint64_t identity = contact ? contact->card->identity : 0;
    let_go();
    return identity;
}

int contact_rank(int process)
{
    const struct contact *contact = hold(process);
    int rank = contact ? contact->card->rank : -1;
    let_go();
    return rank;
}

void *contact_read(int process, const char *key, size_t *bytes)
{
    const struct contact *contact = hold(process);
    void *data = contact ? card_read(contact->card, key, bytes) : NULL;
    let_go();
    return data;
}

void contact_count_use(int process, int change)
{
    struct contact *contact = hold(process);
    if (contact)
        contact->uses += change;
    let_go();
}

bool contact_is_connected(int process)
{
    const struct contact *contact = hold(process);
    bool is_connected = contact && contact->uses > 0;
    let_go();
    return is_connected;
}

bool contacts_are_connected(void)
{
    pthread_mutex_lock(&contacts_lock);
    bool any = false;
    size_t cursor = 0;
    for (const struct contact *contact; (contact = table_next(&contacts, &cursor));)
        any |= contact->uses > 0;
    let_go();
    return any;
}

int *contacts_unconnected(size_t *count)
{
    pthread_mutex_lock(&contacts_lock);
    int *processes = allocate_zeroed(contacts.count, sizeof *processes);
    size_t cursor = *count = 0;
    for (const struct contact *contact; (contact = table_next(&contacts, &cursor));)
        if (contact->uses == 0)
            processes[(*count)++] = contact->card->process;
    let_go();
    return processes;
}

int contacts_find_room(int count, int limit, int taken_first, int taken_count)
{
    enum { ATTEMPTS = 100 };
    int first = 0;
    bool is_free = false;
    pthread_mutex_lock(&contacts_lock);
    for (int attempt = 0; attempt < ATTEMPTS && !is_free; attempt++) {
        first = (int)(random_number() % (uint64_t)(limit - count + 1));
        is_free = first + count <= taken_first || first >= taken_first + taken_count;
        for (int process = first; is_free && process < first + count; process++)
            is_free = !table_get(&contacts, table_key_of((uint64_t)process)) && !process_is_dead(process);
    }
    let_go();
    return first;
}
