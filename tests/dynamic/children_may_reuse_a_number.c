/* Each child takes the process number that the one before had, as happens by chance in a long run. Its communicators
 * must not be mistaken for the earlier one's. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPAWNS = 3 };

static void take_fixed_number(const char *about_parent)
{
    char changed[2 * MPI_MAX_PORT_NAME];
    snprintf(changed, sizeof changed, "4000000%s", strchr(about_parent, ' '));
    setenv("WEFT_PARENT", changed, true);
}

/* The child comes first, so it mints the context. Its message arrives before the receive. */
static void talk(MPI_Comm between, bool is_child)
{
    MPI_Comm family, copy;
    int value = is_child ? 7 : 0;
    MPI_Intercomm_merge(between, !is_child, &family);
    MPI_Comm_dup(family, &copy);
    if (is_child)
        MPI_Send(&value, 1, MPI_INT, 1, 0, copy);
    MPI_Barrier(copy);
    if (!is_child)
        MPI_Recv(&value, 1, MPI_INT, 0, 0, copy, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, 7);
    MPI_Comm_disconnect(&copy);
    MPI_Comm_disconnect(&family);
    MPI_Comm_disconnect(&between);
}

int main(int argc, char **argv)
{
    const char *about_parent = getenv("WEFT_PARENT");
    bool is_child = about_parent != NULL;
    if (is_child)
        take_fixed_number(about_parent);
    MPI_Comm between;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&between);
    if (is_child)
        talk(between, true);
    for (int round = 0; !is_child && round < SPAWNS; round++) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &between, MPI_ERRCODES_IGNORE);
        talk(between, false);
    }
    return MPI_Finalize();
}
