/* Children join the ranks for a few acts. They run this program too. */
#include "stress.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_CHILDREN = 2, ACTS_WITH_CHILDREN = 2 };

static void play_together(MPI_Comm between, bool is_child, MPIX_Endpoint endpoint, uint64_t script)
{
    MPI_Comm family;
    MPI_Intercomm_merge(between, is_child == (script % 2 == 0), &family);
    struct actor member = actor_on(family, endpoint, script);
    for (int act = 0; act < ACTS_WITH_CHILDREN; act++)
        play_any_act(&member);
    MPI_Comm_disconnect(&family);
    MPI_Comm_disconnect(&between);
}

void spawn_and_play(struct actor *actor)
{
    char program[PATH_MAX] = "", script_text[32];
    CHECK(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    uint64_t script = random_next(&actor->script);
    snprintf(script_text, sizeof script_text, "%" PRIu64, script);
    int children = 1 + agreed(actor, MOST_CHILDREN);
    int root = agreed(actor, actor->size);
    MPI_Comm between;
    dawdle(actor);
    MPI_Comm_spawn(program, (char *[]){script_text, NULL}, children, MPI_INFO_NULL, root, actor->comm, &between,
                   MPI_ERRCODES_IGNORE);
    play_together(between, false, actor->endpoint, script);
}

int play_as_child(const char *script_text)
{
    MPI_Comm parent;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&parent);
    CHECK(parent != MPI_COMM_NULL);
    play_together(parent, true, MPIX_ENDPOINT_NULL, strtoull(script_text, NULL, 10));
    return MPI_Finalize();
}
