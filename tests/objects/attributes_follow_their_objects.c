/* Attributes are copied and deleted with their objects, in the standard's order, whatever their callbacks do. */
#include "harness.h"

#include <string.h>

/* The extra state of a keyval. Values are small numbers, and a copy is one more than its original. */
struct journal {
    int copies;
    int deletes;
    intptr_t deleted[16];
    int copy_result;
    int delete_result;
    bool declines;
    void *last_object;
    int other_keyval;
};

static int note_copy(void *object, struct journal *journal, void *value, void *copy, int *flag)
{
    journal->copies++;
    journal->last_object = object;
    *(void **)copy = (void *)((intptr_t)value + 1);
    *flag = !journal->declines;
    return journal->copy_result;
}

static int note_delete(void *object, struct journal *journal, void *value)
{
    journal->last_object = object;
    if (journal->delete_result == MPI_SUCCESS)
        journal->deleted[journal->deletes++] = (intptr_t)value;
    return journal->delete_result;
}

static int copy_on_comm(MPI_Comm comm, int keyval, void *journal, void *value, void *copy, int *flag)
{
    CHECK(keyval != MPI_KEYVAL_INVALID);
    return note_copy(comm, journal, value, copy, flag);
}

static int delete_on_comm(MPI_Comm comm, int keyval, void *value, void *journal)
{
    CHECK(keyval != MPI_KEYVAL_INVALID);
    return note_delete(comm, journal, value);
}

static int copy_on_type(MPI_Datatype type, int keyval, void *journal, void *value, void *copy, int *flag)
{
    CHECK(keyval != MPI_KEYVAL_INVALID);
    return note_copy(type, journal, value, copy, flag);
}

static int delete_on_type(MPI_Datatype type, int keyval, void *value, void *journal)
{
    CHECK(keyval != MPI_KEYVAL_INVALID);
    return note_delete(type, journal, value);
}

static int delete_on_window(MPI_Win window, int keyval, void *value, void *journal)
{
    CHECK(keyval != MPI_KEYVAL_INVALID);
    return note_delete(window, journal, value);
}

enum { ABSENT = -1 };

static intptr_t value_on(MPI_Comm comm, int keyval)
{
    void *value;
    int flag;
    CHECK_EQUAL(MPI_Comm_get_attr(comm, keyval, &value, &flag), MPI_SUCCESS);
    return flag ? (intptr_t)value : ABSENT;
}

static intptr_t value_on_type(MPI_Datatype type, int keyval)
{
    void *value;
    int flag;
    CHECK_EQUAL(MPI_Type_get_attr(type, keyval, &value, &flag), MPI_SUCCESS);
    return flag ? (intptr_t)value : ABSENT;
}

static int journal_keyval(struct journal *journal)
{
    int keyval;
    MPI_Comm_create_keyval(copy_on_comm, delete_on_comm, &keyval, journal);
    return keyval;
}

static void set_replace_and_delete(MPI_Comm comm)
{
    struct journal journal = {0};
    int keyval = journal_keyval(&journal);
    CHECK_EQUAL(value_on(comm, keyval), ABSENT);
    MPI_Comm_set_attr(comm, keyval, NULL);
    CHECK_EQUAL(value_on(comm, keyval), 0);
    MPI_Comm_set_attr(comm, keyval, (void *)7);
    CHECK(journal.deletes == 1 && journal.deleted[0] == 0 && journal.last_object == comm);
    CHECK_EQUAL(value_on(comm, keyval), 7);
    CHECK_EQUAL(value_on(MPI_COMM_SELF, keyval), ABSENT);
    MPI_Comm_delete_attr(comm, keyval);
    CHECK_EQUAL(MPI_Comm_delete_attr(comm, keyval), MPI_SUCCESS);
    CHECK(journal.deletes == 2 && journal.deleted[1] == 7);
    CHECK_EQUAL(value_on(comm, keyval), ABSENT);
    MPI_Comm_free_keyval(&keyval);
    CHECK_EQUAL(keyval, MPI_KEYVAL_INVALID);
}

static void duplicates_ask_the_callbacks(MPI_Comm comm)
{
    struct journal journal = {0}, declining = {.declines = true};
    int keyvals[6] = {journal_keyval(&journal), journal_keyval(&journal), journal_keyval(&journal),
                      journal_keyval(&declining)};
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyvals[4], NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyvals[5], NULL);
    MPI_Comm original, copy, part;
    MPI_Comm_dup(comm, &original);
    for (intptr_t i = 0; i < 6; i++)
        MPI_Comm_set_attr(original, keyvals[i], (void *)(10 * i));

    MPI_Comm_split(original, 0, 0, &part);
    CHECK_EQUAL(value_on(part, keyvals[4]), ABSENT);
    MPI_Comm_free(&part);
    MPI_Comm_dup(original, &copy);
    CHECK(journal.copies == 3 && journal.last_object == original);
    const intptr_t expected[6] = {1, 11, 21, ABSENT, 40, ABSENT};
    for (int i = 0; i < 6; i++) {
        CHECK_EQUAL(value_on(copy, keyvals[i]), expected[i]);
        MPI_Comm_free_keyval(&keyvals[i]);
    }
    MPI_Comm_free(&copy);
    MPI_Comm_free(&original);
    CHECK(journal.deletes == 6 && declining.deletes == 1);
    CHECK(memcmp(journal.deleted, (intptr_t[]){21, 11, 1, 20, 10, 0}, 6 * sizeof(intptr_t)) == 0);
}

static int free_own_keyval(MPI_Comm comm, int keyval, void *value, void *journal)
{
    CHECK_EQUAL(MPI_Comm_free_keyval(&keyval), MPI_SUCCESS);
    return note_delete(comm, journal, value);
}

static void freed_keyvals_last_while_used(MPI_Comm comm)
{
    struct journal journal = {0};
    int keyval;
    MPI_Comm_create_keyval(copy_on_comm, free_own_keyval, &keyval, &journal);
    MPI_Comm original, copy;
    MPI_Comm_dup(comm, &original);
    MPI_Comm_set_attr(original, keyval, (void *)5);
    MPI_Comm_free_keyval(&(int){keyval});
    MPI_Comm_dup(original, &copy);
    MPI_Comm_free(&original);
    CHECK_EQUAL(value_on(copy, keyval), 6);
    MPI_Comm_free(&copy);
    CHECK_EQUAL(journal.deletes, 2);
    CHECK_ERROR(MPI_Comm_set_attr(comm, keyval, NULL), MPI_ERR_KEYVAL, "it was freed");
}

/* As a library does with the private communicator that it caches on its user's. */
static int free_inner_comm(MPI_Comm outer, int keyval, void *inner, void *state)
{
    const struct journal *journal = state;
    CHECK_EQUAL(value_on(outer, keyval), (intptr_t)inner);
    CHECK_EQUAL(MPI_Comm_delete_attr(outer, keyval), MPI_SUCCESS);
    MPI_Comm_set_attr(outer, journal->other_keyval, (void *)2);
    int ranks = 1;
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, outer);
    CHECK_EQUAL(ranks, size_of(outer));
    return MPI_Comm_free(&(MPI_Comm){inner});
}

static int copy_by_deleting_other(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *flag)
{
    const struct journal *journal = state;
    CHECK_EQUAL(value_on(comm, keyval), (intptr_t)value);
    *(void **)copy = value;
    *flag = false;
    return MPI_Comm_delete_attr(comm, journal->other_keyval);
}

static void callbacks_call_mpi(MPI_Comm comm)
{
    struct journal journal = {0};
    journal.other_keyval = journal_keyval(&journal);
    int keyval;
    MPI_Comm_create_keyval(copy_by_deleting_other, free_inner_comm, &keyval, &journal);
    MPI_Comm outer, inner, copy;
    MPI_Comm_dup(comm, &outer);
    MPI_Comm_dup(comm, &inner);
    MPI_Comm_set_attr(inner, journal.other_keyval, (void *)3);
    MPI_Comm_set_attr(outer, keyval, inner);
    MPI_Comm_set_attr(outer, journal.other_keyval, (void *)1);
    MPI_Comm_dup(outer, &copy);
    CHECK_EQUAL(value_on(copy, journal.other_keyval), ABSENT);
    MPI_Comm_free(&copy);
    CHECK_EQUAL(MPI_Comm_free(&outer), MPI_SUCCESS);
    CHECK(journal.copies == 0 && journal.deletes == 3);
    CHECK(journal.deleted[0] == 1 && journal.deleted[1] == 3 && journal.deleted[2] == 2);
    MPI_Comm_free_keyval(&keyval);
    MPI_Comm_free_keyval(&journal.other_keyval);
}

static void failing_callbacks_lose_nothing(MPI_Comm comm)
{
    struct journal good = {0}, bad = {.copy_result = MPI_ERR_IO, .delete_result = -5};
    int good_keyval = journal_keyval(&good), bad_keyval = journal_keyval(&bad);
    MPI_Comm original, copy;
    MPI_Comm_dup(comm, &original);
    MPI_Comm_set_attr(original, good_keyval, (void *)10);
    MPI_Comm_set_attr(original, bad_keyval, (void *)20);
    CHECK_ERROR(MPI_Comm_dup(original, &copy), MPI_ERR_IO, "MPI_Comm_dup: the copy callback");
    CHECK(copy == MPI_COMM_NULL && good.deletes == 1 && good.deleted[0] == 11);
    CHECK_ERROR(MPI_Comm_set_attr(original, bad_keyval, NULL), MPI_ERR_OTHER, "returned -5");
    CHECK_ERROR(MPI_Comm_delete_attr(original, bad_keyval), MPI_ERR_OTHER, "the delete callback");
    CHECK_ERROR(MPI_Comm_free(&original), MPI_ERR_OTHER, "the delete callback");
    CHECK(value_on(original, bad_keyval) == 20 && value_on(original, good_keyval) == 10);
    bad.delete_result = MPI_SUCCESS;
    CHECK_EQUAL(MPI_Comm_free(&original), MPI_SUCCESS);
    CHECK(good.deletes == 2 && bad.deletes == 1);
    MPI_Comm_free_keyval(&good_keyval);
    MPI_Comm_free_keyval(&bad_keyval);
}

static void deprecated_calls_share_keyvals(MPI_Comm comm)
{
    struct journal journal = {0};
    int keyval, flag;
    void *value;
    MPI_Keyval_create(MPI_DUP_FN, delete_on_comm, &keyval, &journal);
    MPI_Attr_put(comm, keyval, (void *)4);
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    MPI_Attr_get(copy, keyval, &value, &flag);
    CHECK(flag && value == (void *)4 && value_on(comm, keyval) == 4);
    MPI_Attr_delete(comm, keyval);
    CHECK(journal.deletes == 1 && value_on(comm, keyval) == ABSENT);
    MPI_Keyval_free(&keyval);
    CHECK_EQUAL(keyval, MPI_KEYVAL_INVALID);
    MPI_Comm_free(&copy);
    CHECK_EQUAL(journal.deletes, 2);
}

static void datatypes_have_attributes(void)
{
    struct journal journal = {0};
    int keyval, kept;
    MPI_Type_create_keyval(copy_on_type, delete_on_type, &keyval, &journal);
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &kept, NULL);
    MPI_Datatype pair, copy;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_set_attr(pair, keyval, (void *)30);
    MPI_Type_set_attr(pair, kept, (void *)50);
    MPI_Type_dup(pair, &copy);
    CHECK(value_on_type(copy, keyval) == 31 && value_on_type(copy, kept) == 50 && journal.last_object == pair);
    MPI_Datatype refused = MPI_INT;
    journal.copy_result = MPI_ERR_QUOTA;
    CHECK_ERROR(MPI_Type_dup(pair, &refused), MPI_ERR_QUOTA, "MPI_Type_dup");
    CHECK(refused == MPI_DATATYPE_NULL);
    MPI_Type_free(&pair);
    MPI_Type_free(&copy);
    CHECK(journal.deletes == 2 && journal.deleted[0] == 30 && journal.deleted[1] == 31);

    MPI_Type_set_attr(MPI_INT, keyval, (void *)40);
    CHECK(value_on_type(MPI_INT, keyval) == 40 && value_on_type(MPI_LONG, keyval) == ABSENT);
    MPI_Type_delete_attr(MPI_INT, keyval);
    CHECK(value_on_type(MPI_INT, keyval) == ABSENT && journal.last_object == MPI_INT);
    CHECK_ERROR(MPI_Type_set_attr(MPI_DATATYPE_NULL, keyval, NULL), MPI_ERR_TYPE, "MPI_Type_set_attr");
    MPI_Type_free_keyval(&keyval);
    MPI_Type_free_keyval(&kept);
    CHECK_EQUAL(kept, MPI_KEYVAL_INVALID);
}

static void windows_have_attributes(MPI_Comm comm)
{
    struct journal journal = {0};
    int keyval;
    MPI_Win_create_keyval(MPI_WIN_DUP_FN, delete_on_window, &keyval, &journal);
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window);
    MPI_Win_set_attr(window, keyval, (void *)60);
    CHECK_ERROR(MPI_Comm_set_attr(comm, keyval, NULL), MPI_ERR_KEYVAL, "made for a window, not for a communicator");
    CHECK_ERROR(MPI_Type_free_keyval(&keyval), MPI_ERR_KEYVAL, "made for a window, not for a datatype");
    MPI_Win_free_keyval(&keyval);
    CHECK_EQUAL(keyval, MPI_KEYVAL_INVALID);
    MPI_Win_free(&(MPI_Win){window});
    CHECK(journal.deletes == 1 && journal.deleted[0] == 60 && journal.last_object == window);
}

static void bad_arguments_are_named(MPI_Comm comm)
{
    void *value;
    int flag, keyval = journal_keyval(NULL);
    CHECK_ERROR(MPI_Comm_get_attr(comm, MPI_KEYVAL_INVALID, &value, &flag), MPI_ERR_KEYVAL, "MPI_KEYVAL_INVALID");
    CHECK_ERROR(MPI_Comm_get_attr(comm, -77, &value, &flag), MPI_ERR_KEYVAL, "-77");
    CHECK_ERROR(MPI_Comm_get_attr(comm, MPI_WIN_BASE, &value, &flag), MPI_ERR_KEYVAL, "only on a window");
    CHECK_ERROR(MPI_Comm_get_attr(comm, keyval, NULL, &flag), MPI_ERR_ARG, "attribute_val is NULL");
    CHECK_ERROR(MPI_Comm_get_attr(comm, MPI_TAG_UB, &value, NULL), MPI_ERR_ARG, "flag is NULL");
    CHECK_ERROR(MPI_Comm_get_attr(MPI_COMM_NULL, keyval, &value, &flag), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Comm_set_attr(comm, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL, "predefined");
    CHECK_ERROR(MPI_Comm_delete_attr(comm, MPI_TAG_UB), MPI_ERR_KEYVAL, "predefined");
    CHECK_ERROR(MPI_Comm_free_keyval(&(int){MPI_TAG_UB}), MPI_ERR_KEYVAL, "predefined");
    CHECK_ERROR(MPI_Comm_free_keyval(NULL), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Comm_create_keyval(NULL, NULL, NULL, NULL), MPI_ERR_ARG, "NULL");
    MPI_Comm_free_keyval(&keyval);
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    set_replace_and_delete(comm);
    duplicates_ask_the_callbacks(comm);
    freed_keyvals_last_while_used(comm);
    callbacks_call_mpi(comm);
    failing_callbacks_lose_nothing(comm);
    deprecated_calls_share_keyvals(comm);
    datatypes_have_attributes();
    bad_arguments_are_named(comm);
    windows_have_attributes(comm);
}
