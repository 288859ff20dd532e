/* Infos keep the user's text as it is, cut it only as asked, and name what they refuse. */
#include "info_text.h"

#include <stdio.h>

static void check_keys(MPI_Info info, int count, const char *const expected[])
{
    int actual;
    MPI_Info_get_nkeys(info, &actual);
    CHECK_EQUAL(actual, count);
    for (int n = 0; n < count; n++) {
        char key[MPI_MAX_INFO_KEY];
        MPI_Info_get_nthkey(info, n, key);
        CHECK(strcmp(key, expected[n]) == 0);
    }
}

static void keys_stay_in_order(void)
{
    MPI_Info info = info_with("zebra", "1"), copy;
    MPI_Info_set(info, "Apple", " 100%s \n");
    MPI_Info_set(info, "apple", "");
    MPI_Info_set(info, "zebra", "2");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "Apple");
    check_keys(info, 2, (const char *[]){"zebra", "apple"});
    CHECK(info_says(info, "Apple", NULL) && info_says(info, "apple", ""));
    MPI_Info_free(&info);
    CHECK(info == MPI_INFO_NULL);
    check_keys(copy, 3, (const char *[]){"zebra", "Apple", "apple"});
    CHECK(info_says(copy, "zebra", "2") && info_says(copy, "Apple", " 100%s \n"));
    MPI_Info_free(&copy);
}

static void values_are_cut_as_asked(void)
{
    MPI_Info info = info_with("key", "value");
    char text[8] = "*******";
    int length = 0, flag;
    MPI_Info_get_string(info, "key", &length, NULL, &flag);
    CHECK(flag && length == 6);
    length = 3;
    MPI_Info_get_string(info, "other", &length, text, &flag);
    CHECK(!flag && length == 3 && text[0] == '*');
    MPI_Info_get_string(info, "key", &length, text, &flag);
    CHECK(flag && length == 6 && memcmp(text, "va\0****", 8) == 0);
    MPI_Info_get(info, "key", 3, text, &flag);
    CHECK(flag && memcmp(text, "val\0***", 8) == 0);
    MPI_Info_get(info, "key", 1000, text, &flag);
    CHECK(flag && memcmp(text, "value\0*", 8) == 0);
    MPI_Info_get_valuelen(info, "key", &length, &flag);
    CHECK(flag && length == 5);
    MPI_Info_get_valuelen(info, "other", &length, &flag);
    CHECK(!flag && length == 5);
    MPI_Info_free(&info);
}

static void limits_are_exact(void)
{
    char key[MPI_MAX_INFO_KEY + 1] = "", value[MPI_MAX_INFO_VAL + 2] = "";
    memset(key, 'k', MPI_MAX_INFO_KEY);
    memset(value, 'v', MPI_MAX_INFO_VAL + 1);
    MPI_Info info = info_with(key + 1, value + 1);
    CHECK_ERROR(MPI_Info_set(info, key, "v"), MPI_ERR_INFO_KEY, "256 characters, and the limit is 255");
    CHECK_ERROR(MPI_Info_set(info, key + 1, value), MPI_ERR_INFO_VALUE, "1025 characters, and the limit is 1024");
    CHECK(info_says(info, key + 1, value + 1));
    check_keys(info, 1, (const char *[]){key + 1});
    MPI_Info_free(&info);
}

static void bad_arguments_are_named(void)
{
    MPI_Info info = info_with("key", "value");
    char text[MPI_MAX_INFO_KEY];
    int number, flag;
    CHECK_ERROR(MPI_Info_set(MPI_INFO_NULL, "key", "value"), MPI_ERR_INFO, "MPI_Info_set: the info is MPI_INFO_NULL");
    CHECK_ERROR(MPI_Info_set(info, NULL, "value"), MPI_ERR_INFO_KEY, "NULL");
    CHECK_ERROR(MPI_Info_set(info, "", "value"), MPI_ERR_INFO_KEY, "empty");
    CHECK_ERROR(MPI_Info_set(info, "key", NULL), MPI_ERR_INFO_VALUE, "NULL");
    CHECK_ERROR(MPI_Info_delete(info, "50%n"), MPI_ERR_INFO_NOKEY, "\"50%n\"");
    CHECK_ERROR(MPI_Info_get(info, "key", -2, text, &flag), MPI_ERR_ARG, "-2");
    CHECK_ERROR(MPI_Info_get(info, "key", 2, NULL, &flag), MPI_ERR_ARG, "value is NULL");
    CHECK_ERROR(MPI_Info_get_string(info, "key", &(int){-1}, text, &flag), MPI_ERR_ARG, "-1");
    CHECK_ERROR(MPI_Info_get_valuelen(info, "key", &number, NULL), MPI_ERR_ARG, "flag is NULL");
    CHECK_ERROR(MPI_Info_get_nthkey(info, 1, text), MPI_ERR_ARG, "no key number 1");
    CHECK_ERROR(MPI_Info_get_nthkey(info, -1, text), MPI_ERR_ARG, "no key number -1");
    CHECK_ERROR(MPI_Info_get_nkeys((MPI_Info)MPI_COMM_WORLD, &number), MPI_ERR_INFO, "0x101");
    CHECK_ERROR(MPI_Info_dup(info, NULL), MPI_ERR_ARG, "newinfo is NULL");
    CHECK_ERROR(MPI_Info_free(&(MPI_Info){MPI_INFO_ENV}), MPI_ERR_INFO, "MPI_INFO_ENV");
    CHECK_ERROR(MPI_Info_free(&(MPI_Info){MPI_INFO_NULL}), MPI_ERR_INFO, "MPI_INFO_NULL");
    CHECK_ERROR(MPI_Info_create_env(-1, NULL, &info), MPI_ERR_ARG, "argc is -1");
    CHECK(info_says(info, "key", "value"));
    MPI_Info_free(&info);
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    keys_stay_in_order();
    values_are_cut_as_asked();
    limits_are_exact();
    bad_arguments_are_named();

    char processes[16];
    snprintf(processes, sizeof processes, "%d", size_of(MPI_COMM_WORLD));
    CHECK(info_says(MPI_INFO_ENV, "maxprocs", processes));
}
