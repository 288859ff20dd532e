/* The one-sided act: a window of any flavor, and epochs of each kind on it. */
#include "stress.h"

#include <stdlib.h>

struct exposed {
    int64_t guarded; /* read and written under an exclusive lock */
    int64_t tickets; /* updated atomically */
    char patch[];
};

struct stage {
    MPI_Win window;
    struct exposed *memory;
    int bytes; /* of the patch */
    char *out, *in;
};

static void put_patch(struct actor *actor, const struct stage *stage, int target)
{
    dawdle(actor);
    MPI_Put(stage->out, stage->bytes, MPI_BYTE, target, offsetof(struct exposed, patch), stage->bytes, MPI_BYTE,
            stage->window);
    dawdle(actor);
}

static MPI_Group group_of_one(MPI_Comm comm, int rank)
{
    MPI_Group all, one;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

static void shift_patches(struct actor *actor, const struct stage *stage)
{
    int shift = agreed(actor, actor->size), epoch = agreed(actor, 3);
    int target = (actor->rank + shift) % actor->size, origin = (actor->rank + actor->size - shift) % actor->size;
    uint64_t seed = random_next(&actor->script);
    MPI_Win window = stage->window;
    pattern_fill(stage->out, (size_t)stage->bytes, seed + (uint64_t)actor->rank);
    if (epoch == 0) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
        put_patch(actor, stage, target);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    } else if (epoch == 1) {
        MPI_Group origins = group_of_one(actor->comm, origin), targets = group_of_one(actor->comm, target);
        MPI_Win_post(origins, 0, window);
        MPI_Win_start(targets, 0, window);
        put_patch(actor, stage, target);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
        MPI_Group_free(&origins);
        MPI_Group_free(&targets);
    } else {
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window);
        put_patch(actor, stage, target);
        MPI_Win_flush(target, window);
        MPI_Get(stage->in, stage->bytes, MPI_BYTE, target, offsetof(struct exposed, patch), stage->bytes, MPI_BYTE,
                window);
        MPI_Win_unlock(target, window);
        CHECK(pattern_holds(stage->in, (size_t)stage->bytes, seed + (uint64_t)actor->rank));
        MPI_Barrier(actor->comm);
    }
    CHECK(pattern_holds(stage->memory->patch, (size_t)stage->bytes, seed + (uint64_t)origin));
}

static void contend(struct actor *actor, const struct stage *stage)
{
    int host = agreed(actor, actor->size);
    int64_t before = stage->memory->guarded, value, one = 1, ticket, sum;
    MPI_Bcast(&before, 1, MPI_INT64_T, host, actor->comm);
    dawdle(actor);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, host, 0, stage->window);
    MPI_Get(&value, 1, MPI_INT64_T, host, offsetof(struct exposed, guarded), 1, MPI_INT64_T, stage->window);
    MPI_Win_flush(host, stage->window);
    dawdle(actor);
    value++;
    MPI_Put(&value, 1, MPI_INT64_T, host, offsetof(struct exposed, guarded), 1, MPI_INT64_T, stage->window);
    MPI_Win_unlock(host, stage->window);

    MPI_Win_lock_all(0, stage->window);
    MPI_Fetch_and_op(&one, &ticket, MPI_INT64_T, host, offsetof(struct exposed, tickets), MPI_SUM, stage->window);
    dawdle(actor);
    MPI_Win_unlock_all(stage->window);

    MPI_Allreduce(&ticket, &sum, 1, MPI_INT64_T, MPI_SUM, actor->comm);
    CHECK_EQUAL(sum, actor->size * before + actor->size * (actor->size - 1) / 2);
    CHECK(actor->rank != host || stage->memory->guarded == before + actor->size);
}

void use_a_window(struct actor *actor)
{
    struct stage stage = {.bytes = agreed_bytes(actor)};
    MPI_Aint size = (MPI_Aint)sizeof(struct exposed) + stage.bytes;
    void *own_memory = agreed(actor, 2) ? test_allocate((size_t)size, 1) : NULL;
    stage.out = test_allocate((size_t)stage.bytes, 1);
    stage.in = test_allocate((size_t)stage.bytes, 1);
    stage.memory = own_memory;
    if (own_memory)
        MPI_Win_create(own_memory, size, 1, MPI_INFO_NULL, actor->comm, &stage.window);
    else
        MPI_Win_allocate(size, 1, MPI_INFO_NULL, actor->comm, &stage.memory, &stage.window);
    stage.memory->guarded = stage.memory->tickets = 0;
    for (int epochs = 1 + agreed(actor, 4); epochs > 0; epochs--) {
        MPI_Barrier(actor->comm);
        (agreed(actor, 3) ? shift_patches : contend)(actor, &stage);
    }
    MPI_Win_free(&stage.window);
    free(own_memory);
    free(stage.in);
    free(stage.out);
}
