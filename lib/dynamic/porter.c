#include "dynamic/porter.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/thread.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table posts; /* by socket */
static int bell = -1;      /* tells it that the posts have changed; -1 makes it stop */
static pthread_t thread;

void porter_lock(void)
{
    pthread_mutex_lock(&lock);
}

void porter_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void *mind_posts(void *unused)
{
    porter_lock();
    while (bell >= 0) {
        struct pollfd *watched = allocate_zeroed(posts.count + 1, sizeof *watched);
        size_t count = 0, cursor = 0;
        int milliseconds = -1;
        for (const struct post *post; (post = table_next(&posts, &cursor));) {
            watched[count++] = (struct pollfd){.fd = post->socket, .events = POLLIN};
            milliseconds = post->deadline ? 1000 : milliseconds;
        }
        watched[count] = (struct pollfd){.fd = bell, .events = POLLIN};
        porter_unlock();
        poll(watched, count + 1, milliseconds);
        eventfd_read(watched[count].fd, &(eventfd_t){0});
        porter_lock();
        for (size_t i = 0; i < count; i++) {
            struct post *post = table_get(&posts, table_key_of((uint64_t)watched[i].fd));
            if (post && watched[i].revents)
                post->attend(post);
            else if (post && post->deadline && clock_nanoseconds() > post->deadline)
                porter_close(post);
        }
        free(watched);
    }
    porter_unlock();
    return unused;
}

static int hire(void)
{
    if ((bell = descriptor_raise(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) < 0)
        return fail(MPI_ERR_OTHER, "cannot watch a socket: %s; raise the limit on open files (ulimit -n)",
                    strerror(errno));
    int code = thread_start("weft-porter", mind_posts, NULL, &thread);
    if (code != MPI_SUCCESS) {
        close(bell);
        bell = -1;
    }
    return code;
}

int porter_add(struct post *post)
{
    table_set(&posts, table_key_of((uint64_t)post->socket), post);
    int code = bell < 0 ? hire() : MPI_SUCCESS;
    if (code != MPI_SUCCESS)
        porter_close(post);
    eventfd_write(bell, 1);
    return code;
}

void porter_close(struct post *post)
{
    table_remove(&posts, table_key_of((uint64_t)post->socket));
    if (post->withdraw)
        post->withdraw(post);
    close(post->socket);
    eventfd_write(bell, 1);
    free(post);
}

struct post *porter_next(void (*attend)(struct post *post), size_t *cursor)
{
    struct post *post = table_next(&posts, cursor);
    while (post && post->attend != attend)
        post = table_next(&posts, cursor);
    return post;
}

void porter_retire(void)
{
    porter_lock();
    for (struct post *post; (post = table_next(&posts, &(size_t){0}));)
        porter_close(post);
    table_clear(&posts);
    int last_bell = bell;
    bell = -1;
    porter_unlock();
    if (last_bell >= 0) {
        eventfd_write(last_bell, 1);
        pthread_join(thread, NULL);
        close(last_bell);
    }
}
