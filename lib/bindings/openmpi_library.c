/* What the library for Open MPI's ABI has besides the calls of the table. */
#include "base/error.h"
#include "base/settings.h"
#include "bindings/dialect.h"

struct predefined_object predefined_objects[OBJECT_SLOTS];
intptr_t object_of_handle[PREDEFINED_HANDLES];

struct predefined_handle {
    void *own;
    int number;
    const char *object;
};

static void note_object(void *own, const char *object)
{
    *slot_of_object((intptr_t)object) = (struct predefined_object){(intptr_t)object, own};
}

static void note_handles(const struct predefined_handle handles[], size_t count, uint16_t own_of_number[])
{
    for (size_t i = 0; i < count; i++) {
        uintptr_t own = (uintptr_t)handles[i].own;
        note_object(handles[i].own, handles[i].object);
        object_of_handle[own] = (intptr_t)handles[i].object;
        foreign_handles[own] = handles[i].number;
        own_of_number[handles[i].number] = (uint16_t)own;
    }
}

#define NAME_OBJECT(own, number, object) , object
#define LIST_HANDLE(own, number, object) {own, number, object},
#define DEFINE_OBJECTS(kind, bytes)                                                                                    \
    typedef char kind##_object[bytes];                                                                                 \
    EXPORTED alignas(CACHE_LINE) kind##_object WITHOUT_FIRST(OPENMPI_##kind(NAME_OBJECT));                             \
    static const struct predefined_handle kind##_handles[] = {OPENMPI_##kind(LIST_HANDLE)};                            \
    uint16_t kind##_of_number[PREDEFINED_NUMBERS];
#define WITHOUT_FIRST(...) DROP_FIRST(__VA_ARGS__)
#define DROP_FIRST(first, ...) __VA_ARGS__
FOR_EACH_OPENMPI_KIND(DEFINE_OBJECTS)

#define DEFINE_SYNONYM(own, object) EXPORTED alignas(CACHE_LINE) Datatype_object object;
FOR_EACH_OPENMPI_SYNONYM(DEFINE_SYNONYM)

void prepare_dialect(void)
{
#define NOTE_KIND(kind, bytes) note_handles(kind##_handles, LENGTH_OF(kind##_handles), kind##_of_number);
#define NOTE_SYNONYM(own, object) note_object(own, object);
    FOR_EACH_OPENMPI_KIND(NOTE_KIND)
    FOR_EACH_OPENMPI_SYNONYM(NOTE_SYNONYM)
    prefer_setting("WEFT_BSEND_OVERHEAD", OPENMPI_BSEND_OVERHEAD);
    prefer_setting("WEFT_EXTENTS", EXTENTS_OPENMPI);
}

/* Open MPI's codes are classes, and programs compare them so. MPI_Error_string finds the message again here. */
static _Thread_local int latest_codes[1 << ERROR_CLASS_BITS];

DEFINE_ENUMERATION(error_class)

int failure_in(int code)
{
    if (code > OPENMPI_LAST_ERROR && code < INT_MAX - MPI_ERR_LASTCODE)
        return code - OPENMPI_LAST_ERROR + MPI_ERR_LASTCODE;
    return error_class_in(code);
}

int failure_out(int code)
{
    int error_class;
    if (code > MPI_ERR_LASTCODE && code >> ERROR_CLASS_BITS < FIRST_HIGH_SERIAL)
        return code - MPI_ERR_LASTCODE + OPENMPI_LAST_ERROR;
    if (code <= MPI_T_ERR_PVAR_NO_ATOMIC || code == MPI_ERR_LASTCODE ||
        PMPI_Error_class(code, &error_class) != MPI_SUCCESS)
        return error_class_out(code);
    int foreign = error_class_out(error_class);
    latest_codes[(size_t)error_class_in(foreign) % LENGTH_OF(latest_codes)] = code;
    return foreign;
}

int latest_code_of(int error_class)
{
    bool has_latest = (size_t)error_class < LENGTH_OF(latest_codes) && latest_codes[error_class] != MPI_SUCCESS;
    return has_latest ? latest_codes[error_class] : error_class;
}

/* As the header of either release says. */
int get_version(int *version, int *subversion)
{
    TRY(MPI_Get_version(version, subversion));
    *version = 3;
    *subversion = 1;
    return MPI_SUCCESS;
}

static MPI_T_pvar_handle variables_in(MPI_T_pvar_handle handle)
{
    return (intptr_t)handle == -1 ? MPI_T_PVAR_ALL_HANDLES : handle;
}

int reset_variables(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return MPI_T_pvar_reset(session, variables_in(handle));
}

int start_variables(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return MPI_T_pvar_start(session, variables_in(handle));
}

int stop_variables(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return MPI_T_pvar_stop(session, variables_in(handle));
}

EXPORT_POINTER(MPI_F_STATUS_IGNORE, F08_SENTINEL(status_ignore));
EXPORT_POINTER(MPI_F_STATUSES_IGNORE, F08_SENTINEL(statuses_ignore));
EXPORT_POINTER(MPI_F08_STATUS_IGNORE, F08_SENTINEL(status_ignore));
EXPORT_POINTER(MPI_F08_STATUSES_IGNORE, F08_SENTINEL(statuses_ignore));

#define DEFINE_CONVERSIONS(kind, name)                                                                                 \
    static int kind##_to_fortran(intptr_t handle)                                                                      \
    {                                                                                                                  \
        require_main_library();                                                                                        \
        return kind##_out(c_##kind##_in(handle));                                                                      \
    }                                                                                                                  \
    static intptr_t kind##_to_c(int number)                                                                            \
    {                                                                                                                  \
        require_main_library();                                                                                        \
        return c_##kind##_out(kind##_in(number));                                                                      \
    }                                                                                                                  \
    EXPORT_TWINS(kind##_to_fortran, MPI_##name##_c2f);                                                                 \
    EXPORT_TWINS(kind##_to_c, MPI_##name##_f2c)
DEFINE_CONVERSIONS(Comm, Comm);
DEFINE_CONVERSIONS(Datatype, Type);
DEFINE_CONVERSIONS(Errhandler, Errhandler);
DEFINE_CONVERSIONS(File, File);
DEFINE_CONVERSIONS(Group, Group);
DEFINE_CONVERSIONS(Info, Info);
DEFINE_CONVERSIONS(Message, Message);
DEFINE_CONVERSIONS(Op, Op);
DEFINE_CONVERSIONS(Request, Request);
DEFINE_CONVERSIONS(Session, Session);
DEFINE_CONVERSIONS(Win, Win);

/* The predefined callbacks of attributes. */
static int copy_none(intptr_t object UNUSED, int keyval UNUSED, void *state UNUSED, void *old UNUSED,
                     void **copy UNUSED, int *flag)
{
    *flag = false;
    return MPI_SUCCESS;
}

static int copy_value(intptr_t object UNUSED, int keyval UNUSED, void *state UNUSED, void *old, void **copy, int *flag)
{
    *copy = old;
    *flag = true;
    return MPI_SUCCESS;
}

static int delete_none(intptr_t object UNUSED, int keyval UNUSED, void *value UNUSED, void *state UNUSED)
{
    return MPI_SUCCESS;
}

#define EXPORT_CALLBACKS(prefix)                                                                                       \
    EXPORT(copy_none, OMPI_C_##prefix##_NULL_COPY_FN);                                                                 \
    EXPORT(copy_value, OMPI_C_##prefix##_DUP_FN);                                                                      \
    EXPORT(delete_none, OMPI_C_##prefix##_NULL_DELETE_FN)
EXPORT_CALLBACKS(MPI);
EXPORT_CALLBACKS(MPI_COMM);
EXPORT_CALLBACKS(MPI_TYPE);
EXPORT_CALLBACKS(MPI_WIN);
