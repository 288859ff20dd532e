#include "bindings/extensions.h"

#include "base/table.h"
#include "bindings/closure.h"

#include <pthread.h>

typedef void fortran_step(fortran_integer *request, MPI_Aint *state, fortran_integer *ierror);
typedef void fortran_schedule_call(MPI_Aint *state, fortran_integer *ierror);
typedef void fortran_continuation(fortran_integer *error, MPI_Aint *state, fortran_integer *ierror);

static pthread_mutex_t numbers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table numbers, pointers;

int number_of_pointer(void *pointer)
{
    if (!pointer)
        return 0;
    pthread_mutex_lock(&numbers_lock);
    uintptr_t number = (uintptr_t)table_get(&numbers, table_key_of((uintptr_t)pointer));
    if (number == 0) {
        number = numbers.count + 1;
        table_set(&numbers, table_key_of((uintptr_t)pointer), (void *)number);
        table_set(&pointers, table_key_of(number), pointer);
    }
    pthread_mutex_unlock(&numbers_lock);
    return (int)number;
}

void *pointer_of_number(int number)
{
    pthread_mutex_lock(&numbers_lock);
    void *pointer = table_get(&pointers, table_key_of((uint64_t)number));
    pthread_mutex_unlock(&numbers_lock);
    return pointer;
}

static struct closure closure_of(void *procedure, void *state)
{
    return (struct closure){IN_FORTRAN, {procedure}, state};
}

static int run_step(MPI_Request request, void *kept)
{
    const struct closure *closure = kept;
    fortran_integer handle = Request_out(request), ierror = 0;
    MPI_Aint state = (MPI_Aint)closure->state;
    ((fortran_step *)closure->functions[0])(&handle, &state, &ierror);
    return (int)ierror;
}

int register_step(MPI_Request request, MPI_Comm comm, void *step, void *state)
{
    return MPIX_Register_grequest(request, comm, run_step, closure_share(closure_of(step, state)));
}

static int run_schedule_call(void *kept)
{
    const struct closure *closure = kept;
    fortran_integer ierror = 0;
    MPI_Aint state = (MPI_Aint)closure->state;
    ((fortran_schedule_call *)closure->functions[0])(&state, &ierror);
    return (int)ierror;
}

int add_schedule_call(MPIX_Schedule schedule, void *function, void *state)
{
    return MPIX_Schedule_call(schedule, run_schedule_call, closure_share(closure_of(function, state)));
}

static int run_continuation(int error, void *kept)
{
    struct closure closure = *(struct closure *)kept;
    free(kept);
    fortran_integer ierror = 0;
    MPI_Aint state = (MPI_Aint)closure.state;
    ((fortran_continuation *)closure.functions[0])(&(fortran_integer){error}, &state, &ierror);
    return (int)ierror;
}

int continue_one(MPI_Request *request, void *callback, void *state, int flags, MPI_Status *status, MPI_Request set)
{
    return MPIX_Continue(request, run_continuation, closure_copy(closure_of(callback, state)), flags, status, set);
}

int continue_all(int count, MPI_Request requests[], void *callback, void *state, int flags, MPI_Status statuses[],
                 MPI_Request set)
{
    struct closure *closure = closure_copy(closure_of(callback, state));
    return MPIX_Continueall(count, requests, run_continuation, closure, flags, statuses, set);
}
