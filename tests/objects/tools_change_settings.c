/* Every setting is a control variable, which a tool can change before MPI_Init. Categories cover everything once. */
#include "harness.h"

#include <string.h>

#define CHECK_SUCCESS(call) CHECK_EQUAL(call, MPI_SUCCESS)

static MPI_T_cvar_handle variable(const char *name)
{
    int index, count;
    MPI_T_cvar_handle handle;
    CHECK_SUCCESS(MPI_T_cvar_get_index(name, &index));
    CHECK_SUCCESS(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    return handle;
}

static void words_are_enumerations(void)
{
    char name[8];
    int index, length = sizeof name, count, value;
    MPI_T_enum words;
    MPI_T_cvar_get_index("WEFT_PROGRESS", &index);
    CHECK_SUCCESS(MPI_T_cvar_get_info(index, name, &length, NULL, NULL, &words, NULL, NULL, NULL, NULL));
    CHECK(strcmp(name, "WEFT_PR") == 0 && length == sizeof name);
    length = 0;
    CHECK_SUCCESS(MPI_T_enum_get_info(words, &count, NULL, &length));
    CHECK(count == 2 && length == sizeof "WEFT_PROGRESS");
    CHECK_SUCCESS(MPI_T_enum_get_item(words, 1, &value, name, &(int){sizeof name}));
    CHECK(value == 1 && strcmp(name, "thread") == 0);
}

static void categories_cover_all(void)
{
    int categories, cvars, pvars, events, stamp, indices[64];
    MPI_T_category_get_num(&categories);
    MPI_T_cvar_get_num(&cvars);
    MPI_T_pvar_get_num(&pvars);
    MPI_T_event_get_num(&events);
    CHECK_SUCCESS(MPI_T_category_changed(&stamp));
    for (int category = 0; category < categories; category++) {
        char name[64];
        int own_cvars, own_pvars, own_events, index;
        MPI_T_category_get_info(category, name, &(int){sizeof name}, NULL, NULL, &own_cvars, &own_pvars, NULL);
        MPI_T_category_get_num_events(category, &own_events);
        CHECK(MPI_T_category_get_index(name, &index) == MPI_SUCCESS && index == category);
        CHECK_SUCCESS(MPI_T_category_get_categories(category, 0, NULL));
        CHECK(MPI_T_category_get_cvars(category, 64, indices) == MPI_SUCCESS && (own_cvars == 0 || indices[1] == 1));
        CHECK_SUCCESS(MPI_T_category_get_pvars(category, 64, indices));
        CHECK_SUCCESS(MPI_T_category_get_events(category, 64, indices));
        cvars -= own_cvars;
        pvars -= own_pvars;
        events -= own_events;
    }
    CHECK(cvars == 0 && pvars == 0 && events == 0);
}

int main(void)
{
    int value;
    CHECK_EQUAL(MPI_T_cvar_get_num(&value), MPI_T_ERR_NOT_INITIALIZED);
    CHECK_SUCCESS(MPI_T_init_thread(MPI_THREAD_SINGLE, &value));
    words_are_enumerations();
    categories_cover_all();
    MPI_T_cvar_handle fifos = variable("WEFT_FIFOS"), timeout = variable("weft_connect_timeout");
    CHECK_EQUAL(MPI_T_cvar_write(fifos, &(int){16385}), MPI_T_ERR_INVALID);
    CHECK_SUCCESS(MPI_T_cvar_write(fifos, &(int){3}));

    MPI_Init(NULL, NULL);
    MPIX_Endpoint endpoints[4];
    return_errors(MPI_COMM_WORLD);
    CHECK(MPIX_Create_endpoints(4, MPI_INFO_NULL, endpoints) != MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_cvar_write(fifos, &(int){4}), MPI_T_ERR_CVAR_SET_NOT_NOW);
    CHECK_SUCCESS(MPI_T_cvar_write(timeout, &(int){7}));
    CHECK(MPI_T_cvar_read(timeout, &value) == MPI_SUCCESS && value == 7);
    CHECK_SUCCESS(MPI_T_cvar_handle_free(&fifos));
    CHECK_EQUAL(MPI_T_cvar_read(fifos, &value), MPI_T_ERR_INVALID_HANDLE);
    MPI_Finalize();
    CHECK_SUCCESS(MPI_T_finalize());
    CHECK_ERROR(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED, "tool interface");
    return 0;
}
