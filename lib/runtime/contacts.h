/* Contacts are the processes of other jobs that this one has met. Each is known by its card: all that it published at
 * its start. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Plain data, and a multiple of 8 bytes. */
struct card {
    uint64_t identity; /* random, and never zero */
    int32_t process, rank;
    uint64_t bytes; /* with this head */
    char entries[];
};

/* `card` may be NULL, and may move. */
struct card *card_add(struct card *card, const char *key, const void *data, size_t bytes);

/* Gives a copy of an entry, which the caller frees, or NULL. */
void *card_read(const struct card *card, const char *key, size_t *bytes);

/* Keeps a copy, in place of any earlier card with that process's number. */
void contact_note(const struct card *card);
void contact_drop(int process);
void contacts_clear(void);

/* Whether there has ever been one. */
bool contacts_were_met(void);

/* Zero if no contact has that number. */
uint64_t contact_identity(int process);
int contact_rank(int process);
void *contact_read(int process, const char *key, size_t *bytes);

/* A contact is connected while some communicator, window or file here includes it. */
void contact_count_use(int process, int change);
bool contact_is_connected(int process);
bool contacts_are_connected(void); /* any */

/* Those that are not, in an array that the caller frees. */
int *contacts_unconnected(size_t *count);

/* The first of `count` numbers in a row that neither a contact nor the range given has. */
int contacts_find_room(int count, int limit, int taken_first, int taken_count);
