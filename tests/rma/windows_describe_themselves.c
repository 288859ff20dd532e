/* Attributes, names, hints, error handlers, and where shared memory lies. */
#include "arena.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *attribute_of(MPI_Win win, int keyval)
{
    void *value;
    int found;
    MPI_Win_get_attr(win, keyval, &value, &found);
    CHECK(found);
    return value;
}

static void check_predefined(MPI_Win win, const void *base, MPI_Aint size, int disp_unit, int flavor)
{
    CHECK(attribute_of(win, MPI_WIN_BASE) == base);
    CHECK_EQUAL(*(MPI_Aint *)attribute_of(win, MPI_WIN_SIZE), size);
    CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_DISP_UNIT), disp_unit);
    CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_CREATE_FLAVOR), flavor);
    CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
}

/* Each rank has a unit and a size of its own, and the window outlives its communicator. */
static void check_units(MPI_Comm comm, bool allocated)
{
    int rank = rank_in(comm), size = size_of(comm), unit = (rank + 1) * (int)sizeof(int), own[64] = {0}, *base = own;
    MPI_Comm copy;
    MPI_Win win;
    MPI_Comm_dup(comm, &copy);
    if (allocated)
        MPI_Win_allocate_c(2 * unit, unit, MPI_INFO_NULL, copy, &base, &win);
    else
        MPI_Win_create_c(own, 2 * unit, unit, MPI_INFO_NULL, copy, &win);
    MPI_Comm_free(&copy);
    check_predefined(win, base, 2 * unit, unit, allocated ? MPI_WIN_FLAVOR_ALLOCATE : MPI_WIN_FLAVOR_CREATE);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 1, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(base[rank + 1], (rank + size - 1) % size);

    /* Whatever loads and stores reach, one's own memory at least, is the real thing. */
    for (int other = 0; other < size; other++) {
        MPI_Aint bytes;
        int other_unit, *there;
        MPI_Win_shared_query(win, other, &bytes, &other_unit, &there);
        CHECK(other != rank || (there == base && bytes > 0));
        CHECK(bytes == 0 || (bytes == 2 * other_unit && there[other + 1] == (other + size - 1) % size));
    }
    MPI_Win_free(&win);
}

static void check_shared(MPI_Comm comm, bool contiguous)
{
    MPI_Comm node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int rank = rank_in(node), size = size_of(node), *base, *there, *expected = NULL;
    MPI_Info info = info_with("alloc_shared_noncontig", contiguous ? "false" : "true");
    MPI_Win win;
    MPI_Aint bytes = rank * (MPI_Aint)sizeof(int), unit;
    MPI_Win_allocate_shared_c(bytes, sizeof(int), info, node, &base, &win);
    check_predefined(win, base, bytes, sizeof(int), MPI_WIN_FLAVOR_SHARED);
    MPI_Win_fence(0, win);
    for (int i = 0; i < rank; i++)
        base[i] = rank;
    MPI_Win_fence(0, win);
    for (int other = 0; other < size; other++) {
        MPI_Win_shared_query_c(win, other, &bytes, &unit, &there);
        CHECK(bytes == other * unit && unit == sizeof(int));
        CHECK(!contiguous || other == 0 || there == expected);
        CHECK((there == NULL) == (!contiguous && other == 0));
        for (int i = 0; i < other; i++)
            CHECK_EQUAL(there[i], other);
        expected = contiguous ? there + other : NULL;
    }
    MPI_Win_shared_query_c(win, MPI_PROC_NULL, &bytes, &unit, &there);
    CHECK(size == 1 ? bytes == 0 : bytes == sizeof(int) && *there == 1);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
    MPI_Comm_free(&node);
}

/* NULL expects the key to be absent. */
static void check_hint(MPI_Win win, const char *key, const char *expected)
{
    MPI_Info info;
    char value[64];
    int length = sizeof value, found;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &length, value, &found);
    if (found != (expected != NULL) || (found && strcmp(value, expected) != 0))
        test_failed(__FILE__, __LINE__, "%s is %s", key, found ? value : "absent");
    MPI_Info_free(&info);
}

static void check_hints(MPI_Comm comm)
{
    enum { ALIGNMENT = 1 << 20 };
    MPI_Info info = info_with("mpix_ordered", " True ");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
    MPI_Win win;
    char *base;
    MPI_Win_allocate(3, 1, info, comm, &base, &win);
    MPI_Info_free(&info);
    CHECK_EQUAL((uintptr_t)base % ALIGNMENT, 0);
    memset(base, 1, 3);
    check_hint(win, "mpix_ordered", "true");
    check_hint(win, "mpi_minimum_memory_alignment", "1048576");
    check_hint(win, "no_locks", "false");
    check_hint(win, "accumulate_ordering", "rar,raw,war,waw");
    check_hint(win, "accumulate_ops", "same_op_no_op");
    check_hint(win, "mpi_accumulate_granularity", "0");
    check_hint(win, "same_size", "false");
    check_hint(win, "same_disp_unit", "false");

    info = info_with("accumulate_ordering", "WAW, rar");
    MPI_Info_set(info, "no_locks", "true");
    MPI_Info_set(info, "colour", "blue");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    check_hint(win, "accumulate_ordering", "rar,waw");
    check_hint(win, "colour", NULL);
    info = info_with("accumulate_ordering", "none");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    check_hint(win, "accumulate_ordering", "none");
    check_hint(win, "no_locks", "true");
    check_hint(win, "mpix_ordered", "true");
    MPI_Win_free(&win);
}

static int count_deletion(MPI_Win win, int keyval, void *value, void *state)
{
    (void)keyval, (void)state;
    CHECK(attribute_of(win, MPI_WIN_MODEL)); /* the window still works */
    ++*(int *)value;
    return MPI_SUCCESS;
}

static _Thread_local int handled_code;

static void note_error(MPI_Win *win, int *code, ...)
{
    CHECK_EQUAL(*(int *)attribute_of(*win, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_DYNAMIC);
    handled_code = *code;
}

static void check_handlers(MPI_Win win)
{
    MPI_Errhandler handler, found;
    MPI_Win_get_errhandler(win, &found);
    CHECK(found == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(note_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Win_get_errhandler(win, &found);
    CHECK(found == handler);
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);
    CHECK_EQUAL(MPI_Win_call_errhandler(win, MPI_ERR_OTHER), MPI_SUCCESS);
    CHECK_EQUAL(handled_code, MPI_ERR_OTHER);
    int code = MPI_Win_unlock_all(win);
    CHECK_EQUAL(handled_code, code);
    CHECK_ERROR(code, MPI_ERR_RMA_SYNC, "MPI_Win_unlock_all");
}

static void check_labels(MPI_Comm comm)
{
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win);
    check_predefined(win, MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC);
    check_hint(win, "mpix_ordered", "false");
    check_handlers(win);

    char name[MPI_MAX_OBJECT_NAME];
    int length, comparison, keyval, deletions = 0, found;
    MPI_Win_get_name(win, name, &length);
    CHECK(length == 0 && name[0] == '\0');
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &length);
    CHECK(length == 4 && strcmp(name, "halo") == 0);

    MPI_Group group, of_comm;
    MPI_Win_get_group(win, &group);
    MPI_Comm_group(comm, &of_comm);
    MPI_Group_compare(group, of_comm, &comparison);
    MPI_Group_rank(group, &found);
    CHECK(comparison == MPI_IDENT && found == rank_in(comm));
    MPI_Group_free(&group);
    MPI_Group_free(&of_comm);

    void *value;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &keyval, NULL);
    MPI_Win_set_attr(win, keyval, &deletions);
    CHECK(attribute_of(win, keyval) == &deletions);
    MPI_Win_delete_attr(win, keyval);
    MPI_Win_get_attr(win, keyval, &value, &found);
    CHECK(!found && deletions == 1);
    MPI_Win_set_attr(win, keyval, &deletions);
    MPI_Win_free_keyval(&keyval);
    MPI_Win_free(&win);
    CHECK_EQUAL(deletions, 2);
}

static int window_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char path[256] = "";
        count += readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1) > 0 && strstr(path, "weft-window");
    }
    closedir(folder);
    return count;
}

static void check_many_windows(MPI_Comm comm)
{
    enum { COUNT = 30 };
    MPI_Win wins[COUNT];
    int *bases[COUNT], next = (rank_in(comm) + 1) % size_of(comm);
    for (int i = 0; i < COUNT; i++)
        MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, comm, &bases[i], &wins[i]);
    MPI_Barrier(comm);
    CHECK_EQUAL(window_descriptors(), 0);
    for (int i = 0; i < COUNT; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, wins[i]);
        MPI_Put(&i, 1, MPI_INT, next, 0, 1, MPI_INT, wins[i]);
        MPI_Win_unlock(next, wins[i]);
    }
    MPI_Barrier(comm);
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL(*bases[i], i);
        MPI_Win_free(&wins[i]);
    }
}

void run_test(MPI_Comm comm)
{
    check_units(comm, false);
    check_units(comm, true);
    check_shared(comm, true);
    check_shared(comm, false);
    check_hints(comm);
    check_labels(comm);
    check_many_windows(comm);
}
