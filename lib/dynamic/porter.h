/* The porter is a thread that minds the sockets through which other jobs reach this process. It exists from the first
 * of them to MPI_Finalize. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The first member of an allocation, which the porter owns along with the socket. */
struct post {
    int socket;
    uint64_t deadline;                   /* after which it is closed, or 0 */
    void (*attend)(struct post *post);   /* when it may be readable; must not wait */
    void (*withdraw)(struct post *post); /* just before it is closed, or NULL */
};

/* All the rest need this lock, and so do the posts, whose functions run under it. */
void porter_lock(void);
void porter_unlock(void);

/* It takes the post over even if it fails. */
int porter_add(struct post *post);
void porter_close(struct post *post);

/* The posts with that function: start with *cursor at 0, and stop at NULL. */
struct post *porter_next(void (*attend)(struct post *post), size_t *cursor);

/* Without the lock: closes all posts. */
void porter_retire(void);
