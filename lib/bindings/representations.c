#include "bindings/representations.h"

#include "bindings/closure.h"

enum function { READ, WRITE, EXTENT };

/* A count fits either width, in a register or at its address. */
typedef int c_conversion_function(void *memory, intptr_t type, MPI_Count count, void *stored, MPI_Offset position,
                                  void *state);
typedef int c_extent_function(intptr_t type, MPI_Aint *extent, void *state);
typedef void fortran_conversion_function(void *memory, fortran_integer *type, MPI_Count *count, void *stored,
                                         MPI_Offset *position, MPI_Aint *state, fortran_integer *ierror);
typedef void fortran_extent_function(fortran_integer *type, MPI_Aint *extent, MPI_Aint *state, fortran_integer *ierror);

void mpi_conversion_fn_null_(void)
{
}

void mpi_conversion_fn_null_c_(void)
{
}

EXPORT(mpi_conversion_fn_null_, __mpi_f08_callbacks_MOD_mpi_conversion_fn_null);
EXPORT(mpi_conversion_fn_null_c_, __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c);

static int convert(enum function direction, void *memory, MPI_Datatype type, MPI_Count count, void *stored,
                   MPI_Offset position, const struct closure *closure)
{
    void *function = closure->functions[direction];
    if (closure->language == IN_C)
        return error_in(
            ((c_conversion_function *)function)(memory, c_handle_out(type), count, stored, position, closure->state));
    fortran_integer handle = handle_out(type), ierror = 0;
    MPI_Aint state = (MPI_Aint)closure->state;
    ((fortran_conversion_function *)function)(memory, &handle, &count, stored, &position, &state, &ierror);
    return error_in((int)ierror);
}

static int read_large(void *memory, MPI_Datatype type, MPI_Count count, void *stored, MPI_Offset position, void *state)
{
    return convert(READ, memory, type, count, stored, position, state);
}

static int write_large(void *memory, MPI_Datatype type, MPI_Count count, void *stored, MPI_Offset position, void *state)
{
    return convert(WRITE, memory, type, count, stored, position, state);
}

static int read_data(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *state)
{
    return convert(READ, memory, type, count, stored, position, state);
}

static int write_data(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *state)
{
    return convert(WRITE, memory, type, count, stored, position, state);
}

static int measure(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    const struct closure *closure = state;
    void *function = closure->functions[EXTENT];
    if (closure->language == IN_C)
        return error_in(((c_extent_function *)function)(c_handle_out(type), extent, closure->state));
    fortran_integer handle = handle_out(type), ierror = 0;
    MPI_Aint own_state = (MPI_Aint)closure->state;
    ((fortran_extent_function *)function)(&handle, extent, &own_state, &ierror);
    return error_in((int)ierror);
}

static bool converts(const void *function)
{
    /* A program at a fixed address has an address of its own for each name. */
    const void *const nulls[] = {NULL, mpi_conversion_fn_null_, mpi_conversion_fn_null_c_,
                                 exported___mpi_f08_callbacks_MOD_mpi_conversion_fn_null,
                                 exported___mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c};
    for (size_t i = 0; i < LENGTH_OF(nulls); i++)
        if (function == nulls[i])
            return false;
    return true;
}

static struct closure *closure_of(enum language language, void *read, void *write, void *extent, void *state)
{
    return closure_share((struct closure){language, {[READ] = read, [WRITE] = write, [EXTENT] = extent}, state});
}

int register_datarep(enum language language, const char *name, void *read, void *write, void *extent, void *state)
{
    return MPI_Register_datarep(name, converts(read) ? read_data : NULL, converts(write) ? write_data : NULL,
                                extent ? measure : NULL, closure_of(language, read, write, extent, state));
}

int register_datarep_c(enum language language, const char *name, void *read, void *write, void *extent, void *state)
{
    return MPI_Register_datarep_c(name, converts(read) ? read_large : NULL, converts(write) ? write_large : NULL,
                                  extent ? measure : NULL, closure_of(language, read, write, extent, state));
}
