/* The Wait, Test and Request_get_status calls. They work on requests of every class and on arrays that mix endpoints.
 * A Request_get_status call is the Test call of the same kind, but retires nothing. */
#include "api/p2p_call.h"
#include "base/seed.h"
#include "coll/forms.h"
#include "p2p/retire.h"
#include "progress/array_wait.h"

/* The requests of one call. */
struct batch {
    int count;
    MPI_Request *handles;
    bool retires; /* if not, `handles` is only read */
    struct blame *blame;
    const char *call;
};

#define RETIRING(count, handles, blame) ((struct batch){count, handles, true, blame, CALL_NAME})
#define KEEPING(count, handles, blame) ((struct batch){count, (MPI_Request *)(handles), false, blame, CALL_NAME})

static inline enum request_state state_of(MPI_Request handle)
{
    return handle == MPI_REQUEST_NULL ? REQUEST_INACTIVE : request_state((struct request *)handle);
}

static inline MPI_Status *status_at(MPI_Status statuses[], int place)
{
    return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[place];
}

static ALWAYS_INLINE int check_count_and_array(struct batch batch)
{
    if (unlikely(batch.count < 0))
        return fail(MPI_ERR_COUNT, "the count of requests is %d, but cannot be negative", batch.count);
    if (unlikely(!batch.handles && batch.count > 0))
        return fail(MPI_ERR_ARG, "the pointer to the request%s is NULL", batch.count == 1 ? "" : "s");
    return MPI_SUCCESS;
}

static int check_batch(struct batch batch)
{
    TRY(check_count_and_array(batch));
    struct request *request;
    for (int i = 0; i < batch.count; i++)
        if (unlikely(handle_is_predefined(batch.handles[i])) && batch.handles[i] != MPI_REQUEST_NULL)
            return request_resolve(batch.handles[i], &request);
    return MPI_SUCCESS;
}

/* For a request that is not active. */
static int conclude(struct batch batch, int index, MPI_Status *status)
{
    MPI_Request *handle = &batch.handles[index];
    if (state_of(*handle) == REQUEST_INACTIVE) {
        status_set_empty(status);
        return MPI_SUCCESS;
    }
    if (batch.retires)
        return request_retire(handle, status, batch.blame);
    return request_report((struct request *)*handle, status, batch.blame);
}

/* Takes the code for statuses[place], and the call's result so far. MPI_ERROR is written only once something has
 * failed, and then in every status. */
static int note_error(MPI_Status statuses[], int place, int code, int result)
{
    if (code == MPI_SUCCESS && result == MPI_SUCCESS)
        return MPI_SUCCESS;
    if (statuses != MPI_STATUSES_IGNORE) {
        for (int earlier = 0; result == MPI_SUCCESS && earlier < place; earlier++)
            statuses[earlier].MPI_ERROR = MPI_SUCCESS;
        statuses[place].MPI_ERROR = code;
    }
    return MPI_ERR_IN_STATUS;
}

static OUT_OF_LINE void note_vain_test(struct batch batch, bool any_will_do)
{
    int first = 0;
    while (first < batch.count - 1 && state_of(batch.handles[first]) != REQUEST_ACTIVE)
        first++;
    if (batch.handles[first] != MPI_REQUEST_NULL)
        poll_found_nothing(((struct request *)batch.handles[first])->endpoint,
                           &(struct awaited){.requests = batch.handles,
                                             .request_count = batch.count,
                                             .any_will_do = any_will_do,
                                             .polling_call = batch.call});
}

/* One request */

static OUT_OF_LINE int conclude_one(MPI_Request *handle, MPI_Status *status, struct blame *blame)
{
    struct batch batch = RETIRING(1, handle, blame);
    TRY(check_count_and_array(batch));
    TRY(check_batch(batch));
    return conclude(batch, 0, status);
}

static ALWAYS_INLINE int wait_one(MPI_Request *handle, MPI_Status *status, struct blame *blame)
{
    if (unlikely(!handle || handle_is_predefined(*handle)))
        return conclude_one(handle, status, blame);
    struct request *request = (struct request *)*handle;
    if (request_state(request) != REQUEST_ACTIVE)
        progress_in_passing(request->endpoint);
    else if (request->class->is_collective)
        call_wait(request);
    else
        request_wait(request);
    if (unlikely(!request_is_done(request) || !request_is_plain(request)))
        return conclude_one(handle, status, blame);
    request_retire_plain(handle, status);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int test_one(struct batch batch, int *flag, MPI_Status *status)
{
    REQUIRE_POINTER(flag);
    if (unlikely(!batch.handles || handle_is_predefined(*batch.handles))) {
        TRY(check_batch(batch));
    } else {
        struct request *request = (struct request *)*batch.handles;
        if (request_state(request) != REQUEST_ACTIVE) {
            progress_in_passing(request->endpoint);
        } else {
            bool progressed = progress(request->endpoint);
            progressed |= has_polled_requests() && requests_poll(batch.handles, 1);
            if (request_state(request) == REQUEST_ACTIVE) {
                *flag = false;
                if (!progressed)
                    note_vain_test(batch, false);
                return MPI_SUCCESS;
            }
        }
    }
    *flag = true;
    poll_succeeded();
    int code = conclude(batch, 0, status);
    if (unlikely(code == MPIX_ERR_PROC_FAILED_PENDING))
        *flag = false;
    return code;
}

/* All of them */

/* Concludes the requests from `first` on. Any that is still active is left so, and reported as pending. */
static int conclude_rest(struct batch batch, int first, MPI_Status statuses[], int result)
{
    for (int i = first; i < batch.count; i++) {
        bool is_pending = state_of(batch.handles[i]) == REQUEST_ACTIVE;
        int code = is_pending ? MPI_ERR_PENDING : conclude(batch, i, status_at(statuses, i));
        result = note_error(statuses, i, code, result);
    }
    return result;
}

/* Retires the plain requests of `endpoint` that are done, from `next` on, in one round of its lock. Returns the index
 * of the first that is not of that kind. */
static ALWAYS_INLINE int retire_run(struct endpoint *endpoint, struct batch batch, int next, MPI_Status statuses[])
{
    const struct request *finished = endpoint->finished;
    endpoint_lock(endpoint);
    for (; next < batch.count; next++) {
        MPI_Request *handle = &batch.handles[next];
        struct request *request = (struct request *)*handle;
        if (request == finished) {
            status_fill(status_at(statuses, next), &EMPTY_OUTCOME);
            *handle = MPI_REQUEST_NULL;
            continue;
        }
        if (unlikely(handle_is_predefined(request) || request->endpoint != endpoint || !request_is_done(request) ||
                     !request_is_plain(request)))
            break;
        status_fill(status_at(statuses, next), &request->outcome);
        request_retire_locked(request, handle);
    }
    endpoint_unlock(endpoint);
    return next;
}

static OUT_OF_LINE int retire_run_without_statuses(struct endpoint *endpoint, int count, MPI_Request handles[],
                                                   int next)
{
    return retire_run(endpoint, RETIRING(count, handles, NULL), next, MPI_STATUSES_IGNORE);
}

/* After a failure the rest are not waited for, since they may depend on the one that failed. */
static COLD int give_up_waiting(struct batch batch, int failed, int code, MPI_Status statuses[])
{
    int result = note_error(statuses, failed, code, MPI_SUCCESS);
    for (int i = failed + 1; i < batch.count; i++)
        if (handle_is_predefined(batch.handles[i]) && batch.handles[i] != MPI_REQUEST_NULL)
            return check_batch(batch);
    progress_all_of(batch.handles, batch.count);
    return conclude_rest(batch, failed + 1, statuses, result);
}

/* Goes through the array once, and retires each request while later ones are still on their way. */
static ALWAYS_INLINE int wait_in_order(struct batch batch, MPI_Status statuses[], struct array_wait *waiting)
{
    for (int next = 0; next < batch.count;) {
        struct request *request = (struct request *)batch.handles[next];
        if (unlikely(handle_is_predefined(request))) {
            if (batch.handles[next] != MPI_REQUEST_NULL)
                return check_batch(batch);
            status_set_empty(status_at(statuses, next++));
            continue;
        }
        struct endpoint *endpoint = request->endpoint;
        if (request_state(request) == REQUEST_ACTIVE) {
            array_wait_narrow(waiting, &batch.handles[next], batch.count - next);
            do
                array_wait_turn(waiting, endpoint);
            while (request_state(request) == REQUEST_ACTIVE);
        } else if (!waiting->wait.endpoint || endpoint != waiting->wait.endpoint) {
            progress_in_passing(endpoint);
        }

        if (likely(request_is_done(request) && request_is_plain(request))) {
            if (statuses == MPI_STATUSES_IGNORE)
                next = retire_run_without_statuses(endpoint, batch.count, batch.handles, next);
            else
                next = retire_run(endpoint, batch, next, statuses);
            continue;
        }
        int code = conclude(batch, next, status_at(statuses, next));
        if (code != MPI_SUCCESS)
            return give_up_waiting(batch, next, code, statuses);
        next++;
    }
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int wait_all(struct batch batch, MPI_Status statuses[])
{
    TRY(check_count_and_array(batch));
    struct array_wait waiting;
    array_wait_begin(&waiting, batch.handles, batch.count, WAIT_FOR_ALL);
    int code = wait_in_order(batch, statuses, &waiting);
    array_wait_end(&waiting);
    return code;
}

static int test_all(struct batch batch, int *flag, MPI_Status statuses[])
{
    TRY(check_batch(batch));
    REQUIRE_POINTER(flag);
    bool progressed = progress_all_of(batch.handles, batch.count);
    for (int i = 0; i < batch.count; i++) {
        if (state_of(batch.handles[i]) == REQUEST_ACTIVE) {
            *flag = false;
            if (!progressed)
                note_vain_test(batch, false);
            return MPI_SUCCESS;
        }
    }
    *flag = true;
    poll_succeeded();
    return conclude_rest(batch, 0, statuses, MPI_SUCCESS);
}

/* Any or some of them */

/* Finds the first that is done, or MPI_UNDEFINED if all are inactive. Failing both, returns an active one. */
static struct request *find_done(struct batch batch, int *index)
{
    struct request *active = NULL;
    for (int i = 0; i < batch.count; i++) {
        enum request_state state = state_of(batch.handles[i]);
        if (state == REQUEST_DONE) {
            *index = i;
            return NULL;
        }
        if (state == REQUEST_ACTIVE && !active)
            active = (struct request *)batch.handles[i];
    }
    *index = MPI_UNDEFINED;
    return active;
}

/* Each of these two takes a turn first, so that requests which are always done cannot starve the others. */
static bool test_for_done(struct batch batch, int *index)
{
    bool progressed = progress_all_of(batch.handles, batch.count);
    if (!find_done(batch, index)) {
        poll_succeeded();
        return true;
    }
    if (!progressed)
        note_vain_test(batch, true);
    return false;
}

/* Looking through a long array after every turn would cost more than the turns. */
static int wait_for_done(struct batch batch)
{
    enum { LONGEST_POLLED = 64 };
    progress_all_of(batch.handles, batch.count);
    struct array_wait waiting;
    array_wait_begin(&waiting, batch.handles, batch.count, WAIT_FOR_ANY);
    int index;
    for (struct request *active = find_done(batch, &index); active; active = find_done(batch, &index)) {
        uint32_t alerts = thread_alert_count(current_thread);
        bool is_watched = batch.count > LONGEST_POLLED && requests_watch(batch.handles, batch.count);
        do
            array_wait_turn(&waiting, active->endpoint);
        while (is_watched && thread_alert_count(current_thread) == alerts);
    }
    array_wait_end(&waiting);
    return index;
}

/* Any of those that are done will do, and a seed picks one. */
static COLD int choose_done(struct batch batch, int first)
{
    if (first == MPI_UNDEFINED || !thread_is_seeded())
        return first;
    int chosen = first;
    unsigned candidates = 1;
    for (int i = first + 1; i < batch.count; i++) {
        if (state_of(batch.handles[i]) != REQUEST_DONE)
            continue;
        candidates++;
        if (seed_choose(candidates) == 0)
            chosen = i;
    }
    return chosen;
}

static int conclude_any(struct batch batch, int *index, MPI_Status *status)
{
    if (job_is_seeded())
        *index = choose_done(batch, *index);
    if (*index != MPI_UNDEFINED)
        return conclude(batch, *index, status);
    status_set_empty(status);
    return MPI_SUCCESS;
}

static int wait_any(struct batch batch, int *index, MPI_Status *status)
{
    TRY(check_batch(batch));
    REQUIRE_POINTER(index);
    *index = wait_for_done(batch);
    return conclude_any(batch, index, status);
}

static int test_any(struct batch batch, int *index, int *flag, MPI_Status *status)
{
    TRY(check_batch(batch));
    REQUIRE_POINTER(index);
    REQUIRE_POINTER(flag);
    *flag = test_for_done(batch, index);
    int code = *flag ? conclude_any(batch, index, status) : MPI_SUCCESS;
    if (unlikely(code == MPIX_ERR_PROC_FAILED_PENDING))
        *flag = false;
    return code;
}

static int check_some(struct batch batch, const int *outcount, const int array_of_indices[])
{
    TRY(check_batch(batch));
    REQUIRE_POINTER(outcount);
    if (batch.count > 0)
        REQUIRE_POINTER(array_of_indices);
    return MPI_SUCCESS;
}

static int conclude_some(struct batch batch, int first, int *outcount, int indices[], MPI_Status statuses[])
{
    if (first == MPI_UNDEFINED) {
        *outcount = MPI_UNDEFINED;
        return MPI_SUCCESS;
    }
    int result = MPI_SUCCESS, found = 0;
    for (int i = first; i < batch.count; i++) {
        if (state_of(batch.handles[i]) == REQUEST_DONE) {
            result = note_error(statuses, found, conclude(batch, i, status_at(statuses, found)), result);
            indices[found++] = i;
        }
    }
    *outcount = found;
    return result;
}

static int wait_some(struct batch batch, int *outcount, int indices[], MPI_Status statuses[])
{
    TRY(check_some(batch, outcount, indices));
    return conclude_some(batch, wait_for_done(batch), outcount, indices, statuses);
}

static int test_some(struct batch batch, int *outcount, int indices[], MPI_Status statuses[])
{
    TRY(check_some(batch, outcount, indices));
    int first;
    if (test_for_done(batch, &first))
        return conclude_some(batch, first, outcount, indices, statuses);
    *outcount = 0;
    return MPI_SUCCESS;
}

int PMPI_Wait(MPI_Request *request, MPI_Status *status)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, BLOCKING(wait_one(request, status, &blame)));
}

int PMPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, test_one(RETIRING(1, request, &blame), flag, status));
}

int PMPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, test_one(KEEPING(1, &request, &blame), flag, status));
}

int PMPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, BLOCKING(wait_all(RETIRING(count, array_of_requests, &blame), array_of_statuses)));
}

int PMPI_Testall(int count, MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, test_all(RETIRING(count, array_of_requests, &blame), flag, array_of_statuses));
}

int PMPI_Request_get_status_all(int count, const MPI_Request array_of_requests[], int *flag,
                                MPI_Status *array_of_statuses)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, test_all(KEEPING(count, array_of_requests, &blame), flag, array_of_statuses));
}

int PMPI_Waitany(int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, BLOCKING(wait_any(RETIRING(count, array_of_requests, &blame), indx, status)));
}

int PMPI_Testany(int count, MPI_Request array_of_requests[], int *indx, int *flag, MPI_Status *status)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, test_any(RETIRING(count, array_of_requests, &blame), indx, flag, status));
}

int PMPI_Request_get_status_any(int count, const MPI_Request array_of_requests[], int *indx, int *flag,
                                MPI_Status *status)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, test_any(KEEPING(count, array_of_requests, &blame), indx, flag, status));
}

int PMPI_Waitsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                  MPI_Status *array_of_statuses)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, BLOCKING(wait_some(RETIRING(incount, array_of_requests, &blame), outcount,
                                                array_of_indices, array_of_statuses)));
}

int PMPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                  MPI_Status *array_of_statuses)
{
    struct blame blame = {0};
    return ON_BLAMED(
        &blame, test_some(RETIRING(incount, array_of_requests, &blame), outcount, array_of_indices, array_of_statuses));
}

int PMPI_Request_get_status_some(int incount, const MPI_Request array_of_requests[], int *outcount,
                                 int array_of_indices[], MPI_Status *array_of_statuses)
{
    struct blame blame = {0};
    return ON_BLAMED(
        &blame, test_some(KEEPING(incount, array_of_requests, &blame), outcount, array_of_indices, array_of_statuses));
}
