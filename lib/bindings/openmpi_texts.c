/* Programs for Open MPI have less room for texts than the standard ABI gives them. */
#include "base/error.h"
#include "bindings/datatypes.h"

#include <string.h>

/* After a call that was given `whole` in place of `text`, unless that was NULL. */
static int shorten(int code, const char *whole, size_t room, char *text, int *length)
{
    if (code != MPI_SUCCESS || !text)
        return code;
    size_t kept = strnlen(whole, room - 1);
    *(char *)mempcpy(text, whole, kept) = '\0';
    *length = (int)kept;
    return MPI_SUCCESS;
}

int get_short_error_string(int code, char *text, int *length)
{
    char whole[MPI_MAX_ERROR_STRING];
    int result = MPI_Error_string(latest_code_of(code), text ? whole : NULL, length);
    return shorten(result, whole, OPENMPI_MAX_ERROR_STRING, text, length);
}

int get_short_comm_name(MPI_Comm comm, char *name, int *length)
{
    char whole[MPI_MAX_OBJECT_NAME];
    return shorten(MPI_Comm_get_name(comm, name ? whole : NULL, length), whole, OPENMPI_MAX_OBJECT_NAME, name, length);
}

int get_short_type_name(MPI_Datatype type, char *name, int *length)
{
    char whole[MPI_MAX_OBJECT_NAME];
    return shorten(get_type_name(type, name ? whole : NULL, length), whole, OPENMPI_MAX_OBJECT_NAME, name, length);
}

int get_short_win_name(MPI_Win win, char *name, int *length)
{
    char whole[MPI_MAX_OBJECT_NAME];
    return shorten(MPI_Win_get_name(win, name ? whole : NULL, length), whole, OPENMPI_MAX_OBJECT_NAME, name, length);
}

/* A key that was cut would not be found again, so the longer ones are not listed. */
static bool key_fits(MPI_Info info, int index)
{
    char key[MPI_MAX_INFO_KEY + 1];
    PMPI_Info_get_nthkey(info, index, key);
    return strlen(key) < OPENMPI_MAX_INFO_KEY;
}

int count_short_keys(MPI_Info info, int *count)
{
    TRY(MPI_Info_get_nkeys(info, count));
    for (int index = 0, all = *count; index < all; index++)
        if (!key_fits(info, index))
            --*count;
    return MPI_SUCCESS;
}

int get_short_key(MPI_Info info, int index, char *key)
{
    int all;
    TRY(PMPI_Info_get_nkeys(info, &all));
    for (int earlier = 0; earlier <= index && earlier < all; earlier++)
        if (!key_fits(info, earlier))
            index++;
    return MPI_Info_get_nthkey(info, index, key);
}

int get_library_version(char *version, int *length)
{
    return describe_library("Open MPI v5.0 and v4.1 ABI; the library is ", OPENMPI_MAX_LIBRARY_VERSION_STRING, version,
                            length);
}
