/* Keyvals, datatypes, infos, handlers and error codes belong to the process, so its ranks all work on them at once. */
#include "info_text.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 2000 };

static struct {
    MPI_Datatype type;
    int keyval;
    MPI_Info info;
    atomic_int live_values;
    atomic_int handled;
    atomic_int ranks_at_work;
} shared;

static void *new_value(void)
{
    shared.live_values++;
    return test_allocate(1, 1);
}

static int copy_value(MPI_Datatype type, int keyval, void *state, void *value, void *copy, int *flag)
{
    CHECK(type == shared.type && keyval == shared.keyval && state == &shared && value);
    *(void **)copy = new_value();
    *flag = true;
    return MPI_SUCCESS;
}

static int free_value(MPI_Datatype type, int keyval, void *value, void *state)
{
    CHECK(type != MPI_DATATYPE_NULL && keyval == shared.keyval && state == &shared);
    CHECK(--shared.live_values >= 0);
    free(value);
    return MPI_SUCCESS;
}

static void count_error(MPI_Comm *comm, int *code, ...)
{
    CHECK(*comm == MPI_COMM_WORLD && *code == MPI_ERR_IO);
    shared.handled++;
}

static void make_shared(void)
{
    MPI_Type_contiguous(2, MPI_INT, &shared.type);
    MPI_Type_create_keyval(copy_value, free_value, &shared.keyval, &shared);
    MPI_Type_set_attr(shared.type, shared.keyval, new_value());
    MPI_Info_create(&shared.info);
}

static void use_attributes(void)
{
    int own, flag;
    void *value;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &own, NULL);
    MPI_Type_set_attr(shared.type, own, &own);
    MPI_Type_set_attr(shared.type, shared.keyval, new_value());
    MPI_Type_get_attr(shared.type, shared.keyval, &value, &flag);
    CHECK(flag); /* there is no gap between one value and the next */
    MPI_Datatype copy;
    MPI_Type_dup(shared.type, &copy);
    MPI_Type_get_attr(copy, own, &value, &flag);
    CHECK(flag && value == &own);
    MPI_Type_delete_attr(shared.type, own);
    MPI_Type_free_keyval(&own);
    MPI_Type_free(&copy);
}

static void use_info(const char *name)
{
    MPI_Info copy;
    MPI_Info_set(shared.info, name, name);
    MPI_Info_dup(shared.info, &copy);
    CHECK(info_says(copy, name, name) && info_says(shared.info, name, name));
    MPI_Info_delete(shared.info, name);
    MPI_Info_free(&copy);
}

static void use_handler(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_IO);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    MPI_Errhandler_free(&handler);
}

static void use_error_codes(const char *name)
{
    int error_class, code;
    MPI_Add_error_class(&error_class);
    MPI_Add_error_code(error_class, &code);
    MPI_Add_error_string(code, name);
    CHECK_ERROR(code, error_class, name);
    MPI_Remove_error_string(code);
    MPI_Remove_error_code(code);
    MPI_Remove_error_class(error_class);
}

void run_test(MPI_Comm comm)
{
    static pthread_once_t made = PTHREAD_ONCE_INIT;
    pthread_once(&made, make_shared);
    shared.ranks_at_work++;
    MPI_Barrier(comm);
    int ranks_here = shared.ranks_at_work;
    MPI_Barrier(comm);

    char name[32];
    snprintf(name, sizeof name, "rank %d", rank_in(comm));
    for (int round = 0; round < ROUNDS; round++) {
        use_attributes();
        use_info(name);
        use_handler();
        use_error_codes(name);
    }

    if (--shared.ranks_at_work > 0)
        return;
    CHECK_EQUAL(shared.handled, ranks_here * ROUNDS);
    CHECK_EQUAL(shared.live_values, 1);
    MPI_Type_free(&shared.type);
    CHECK_EQUAL(shared.live_values, 0);
    MPI_Type_free_keyval(&shared.keyval);
    MPI_Info_free(&shared.info);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}
