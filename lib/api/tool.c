/* Starting the tool interface, its enumerations and categories, and the settings as control variables. */
#include "api/tool.h"

#include "base/settings.h"
#include "comm/library_state.h"
#include "watch/counters.h"
#include "watch/events.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MOST_ENUMERATIONS = 64 };

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int initializations;
static struct enumeration enumerations[MOST_ENUMERATIONS];

void tool_lock(void)
{
    pthread_mutex_lock(&lock);
}

void tool_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool tool_is_initialized(void)
{
    return initializations > 0;
}

int PMPI_T_init_thread(int required UNUSED, int *provided)
{
    tool_lock();
    bool has_settings = library_is_running() || initializations > 0;
    int code = MPI_SUCCESS;
    if (has_settings || settings_read(false) == MPI_SUCCESS)
        initializations++;
    else
        code = MPI_T_ERR_CANNOT_INIT;
    tool_unlock();
    GIVE(provided, MPI_THREAD_MULTIPLE);
    return code;
}

int PMPI_T_finalize(void)
{
    ENTER_TOOL();
    if (--initializations == 0) {
        tool_drop_sessions();
        tool_drop_registrations();
    }
    return MPI_SUCCESS;
}

void give_text(const char *text, char *room, int *length)
{
    if (!length)
        return;
    if (room && *length > 0) {
        snprintf(room, (size_t)*length, "%s", text);
        text = room;
    }
    *length = (int)strlen(text) + 1;
}

int give_index(const char *name, const void *table, size_t rows, size_t row_bytes, int *index)
{
    REQUIRE(name && index, MPI_T_ERR_INVALID);
    for (size_t row = 0; row < rows; row++) {
        const char *first_field;
        memcpy((void *)&first_field, (const char *)table + row * row_bytes, sizeof first_field);
        if (strcasecmp(name, first_field) == 0) {
            *index = (int)row;
            return MPI_SUCCESS;
        }
    }
    return MPI_T_ERR_INVALID_NAME;
}

bool handle_is_in(const struct list *handles, const void *handle)
{
    LIST_FOR_EACH (link, handles)
        if (link == handle)
            return true;
    return false;
}

MPI_T_enum enumeration_handle(struct enumeration enumeration)
{
    struct enumeration *place = enumerations;
    while (place->items && place->items != enumeration.items)
        place++;
    *place = enumeration;
    return (MPI_T_enum)place;
}

static const struct enumeration *enumeration_of(MPI_T_enum handle)
{
    for (const struct enumeration *known = enumerations; known->items; known++)
        if (known == (const struct enumeration *)handle)
            return known;
    return NULL;
}

int PMPI_T_enum_get_info(MPI_T_enum enumtype, int *num, char *name, int *name_len)
{
    ENTER_TOOL();
    const struct enumeration *enumeration = enumeration_of(enumtype);
    REQUIRE(enumeration, MPI_T_ERR_INVALID_HANDLE);
    GIVE(num, enumeration->count);
    give_text(enumeration->name, name, name_len);
    return MPI_SUCCESS;
}

int PMPI_T_enum_get_item(MPI_T_enum enumtype, int indx, int *value, char *name, int *name_len)
{
    ENTER_TOOL();
    const struct enumeration *enumeration = enumeration_of(enumtype);
    REQUIRE(enumeration, MPI_T_ERR_INVALID_HANDLE);
    REQUIRE(indx >= 0 && indx < enumeration->count, MPI_T_ERR_INVALID_INDEX);
    GIVE(value, indx);
    give_text(enumeration->items[indx], name, name_len);
    return MPI_SUCCESS;
}

int PMPI_T_cvar_get_num(int *num_cvar)
{
    ENTER_TOOL();
    REQUIRE(num_cvar, MPI_T_ERR_INVALID);
    *num_cvar = (int)setting_count;
    return MPI_SUCCESS;
}

int PMPI_T_cvar_get_index(const char *name, int *cvar_index)
{
    ENTER_TOOL();
    return give_index(name, setting_table, setting_count, sizeof *setting_table, cvar_index);
}

static int count_words(const struct setting *setting)
{
    int count = 0;
    while (count < (int)LENGTH_OF(setting->words) && setting->words[count])
        count++;
    return count;
}

static int scope_of(const struct setting *setting)
{
    if (library_is_running() && !setting->is_live)
        return MPI_T_SCOPE_READONLY;
    return setting->must_agree ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_LOCAL;
}

int PMPI_T_cvar_get_info(int cvar_index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatype,
                         MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind, int *scope)
{
    ENTER_TOOL();
    REQUIRE_INDEX(cvar_index, setting_count);
    const struct setting *setting = &setting_table[cvar_index];
    bool takes_only_words = setting->number && setting->most == 0;
    give_text(setting->name, name, name_len);
    give_text(setting->meaning, desc, desc_len);
    GIVE(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    GIVE(datatype, setting->number ? MPI_INT : MPI_CHAR);
    GIVE(enumtype, takes_only_words
                       ? enumeration_handle((struct enumeration){setting->name, setting->words, count_words(setting)})
                       : MPI_T_ENUM_NULL);
    GIVE(bind, MPI_T_BIND_NO_OBJECT);
    GIVE(scope, scope_of(setting));
    return MPI_SUCCESS;
}

/* A handle is its row of the table. */
static const struct setting *setting_of(MPI_T_cvar_handle handle)
{
    for (size_t row = 0; row < setting_count; row++)
        if (&setting_table[row] == (const struct setting *)handle)
            return &setting_table[row];
    return NULL;
}

int PMPI_T_cvar_handle_alloc(int cvar_index, void *obj_handle UNUSED, MPI_T_cvar_handle *handle, int *count)
{
    ENTER_TOOL();
    REQUIRE_INDEX(cvar_index, setting_count);
    REQUIRE(handle && count, MPI_T_ERR_INVALID);
    *handle = (MPI_T_cvar_handle)&setting_table[cvar_index];
    *count = setting_table[cvar_index].number ? 1 : LONGEST_SETTING + 1;
    return MPI_SUCCESS;
}

int PMPI_T_cvar_handle_free(MPI_T_cvar_handle *handle)
{
    ENTER_TOOL();
    REQUIRE(handle && setting_of(*handle), MPI_T_ERR_INVALID_HANDLE);
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

int PMPI_T_cvar_read(MPI_T_cvar_handle handle, void *buf)
{
    ENTER_TOOL();
    const struct setting *setting = setting_of(handle);
    REQUIRE(setting, MPI_T_ERR_INVALID_HANDLE);
    REQUIRE(buf, MPI_T_ERR_INVALID);
    if (setting->number)
        *(int *)buf = *setting->number;
    else
        setting_format(setting, buf, LONGEST_SETTING + 1);
    return MPI_SUCCESS;
}

int PMPI_T_cvar_write(MPI_T_cvar_handle handle, const void *buf)
{
    ENTER_TOOL();
    const struct setting *setting = setting_of(handle);
    REQUIRE(setting, MPI_T_ERR_INVALID_HANDLE);
    REQUIRE(buf, MPI_T_ERR_INVALID);
    REQUIRE(setting->is_live || setting->is_for_stand_ins || !library_is_running(), MPI_T_ERR_CVAR_SET_NOT_NOW);
    char digits[sizeof "-2147483648"];
    if (setting->number) {
        int value = *(const int *)buf;
        snprintf(digits, sizeof digits, "%d", value);
        buf = value >= 0 && value < count_words(setting) ? setting->words[value] : digits;
    }
    return setting_assign(setting, buf) == MPI_SUCCESS ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

static const struct category {
    const char *name, *meaning;
} categories[] = {
    {"settings", "The WEFT_ environment variables"},
    {"traffic", "What has been sent and received"},
    {"queues", "Receives and messages that wait for each other"},
    {"waits", "Threads that sleep in a call"},
    {"ways", "How many transfers of bulk data have gone by each way"},
    {"algorithms", "How often each collective algorithm has been planned"},
};

enum member_kind { CVARS, PVARS, EVENTS, CATEGORIES };

/* NULL past the last row. No category holds another. */
static const char *category_of(enum member_kind kind, size_t row)
{
    if (kind == CVARS && row < setting_count)
        return "settings";
    if (kind == PVARS && row < COUNTERS)
        return counter_table[row].category;
    if (kind == EVENTS && row < EVENT_KINDS)
        return event_table[row].category;
    return NULL;
}

/* Returns how many members of that kind there are, and lists the first `room` of them. */
static int list_members(int category, enum member_kind kind, int room, int indices[])
{
    int count = 0;
    for (size_t row = 0; category_of(kind, row); row++) {
        if (strcmp(category_of(kind, row), categories[category].name) != 0)
            continue;
        if (count < room)
            indices[count] = (int)row;
        count++;
    }
    return count;
}

static int give_members(int category, enum member_kind kind, int room, int indices[])
{
    ENTER_TOOL();
    REQUIRE_INDEX(category, LENGTH_OF(categories));
    REQUIRE(room == 0 || (room > 0 && indices), MPI_T_ERR_INVALID);
    list_members(category, kind, room, indices);
    return MPI_SUCCESS;
}

int PMPI_T_category_get_num(int *num_cat)
{
    ENTER_TOOL();
    REQUIRE(num_cat, MPI_T_ERR_INVALID);
    *num_cat = LENGTH_OF(categories);
    return MPI_SUCCESS;
}

int PMPI_T_category_changed(int *update_number)
{
    ENTER_TOOL();
    REQUIRE(update_number, MPI_T_ERR_INVALID);
    *update_number = 0;
    return MPI_SUCCESS;
}

int PMPI_T_category_get_index(const char *name, int *cat_index)
{
    ENTER_TOOL();
    return give_index(name, categories, LENGTH_OF(categories), sizeof *categories, cat_index);
}

int PMPI_T_category_get_info(int cat_index, char *name, int *name_len, char *desc, int *desc_len, int *num_cvars,
                             int *num_pvars, int *num_categories)
{
    ENTER_TOOL();
    REQUIRE_INDEX(cat_index, LENGTH_OF(categories));
    give_text(categories[cat_index].name, name, name_len);
    give_text(categories[cat_index].meaning, desc, desc_len);
    GIVE(num_cvars, list_members(cat_index, CVARS, 0, NULL));
    GIVE(num_pvars, list_members(cat_index, PVARS, 0, NULL));
    GIVE(num_categories, 0);
    return MPI_SUCCESS;
}

int PMPI_T_category_get_num_events(int cat_index, int *num_events)
{
    ENTER_TOOL();
    REQUIRE_INDEX(cat_index, LENGTH_OF(categories));
    GIVE(num_events, list_members(cat_index, EVENTS, 0, NULL));
    return MPI_SUCCESS;
}

int PMPI_T_category_get_cvars(int cat_index, int len, int indices[])
{
    return give_members(cat_index, CVARS, len, indices);
}

int PMPI_T_category_get_pvars(int cat_index, int len, int indices[])
{
    return give_members(cat_index, PVARS, len, indices);
}

int PMPI_T_category_get_events(int cat_index, int len, int indices[])
{
    return give_members(cat_index, EVENTS, len, indices);
}

int PMPI_T_category_get_categories(int cat_index, int len, int indices[])
{
    return give_members(cat_index, CATEGORIES, len, indices);
}
