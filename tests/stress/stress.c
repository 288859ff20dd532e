/* Mixes everything that Weft does at once, under random delays, and checks all data:
 *
 *     mpiexec -n PROCESSES stress SEED SECONDS MOST-ENDPOINTS [REST-MILLISECONDS]
 *
 * In each round every process creates up to MOST-ENDPOINTS endpoints, plays some acts on them, frees them and rests.
 * With 0 the processes are the ranks. The seed fixes what is done, and the scheduler how it interleaves. */
#include "stress.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { ACTS_IN_A_ROUND = 12, MOST_SHARERS = 3 };

/* A message to the next rank and one from the previous, left pending while something else happens. */
struct relay {
    int bytes;
    uint64_t seed;
    char *out, *in;
    MPI_Request requests[2];
};

static void relay_start(struct actor *actor, struct relay *relay)
{
    int tag = ++actor->tag;
    relay->bytes = agreed_bytes(actor);
    relay->seed = random_next(&actor->script);
    relay->out = test_allocate((size_t)relay->bytes, 1);
    relay->in = test_allocate((size_t)relay->bytes, 1);
    pattern_fill(relay->out, (size_t)relay->bytes, relay->seed + (uint64_t)(actor->rank + 1) % (uint64_t)actor->size);
    MPI_Irecv(relay->in, relay->bytes, MPI_BYTE, (actor->rank + actor->size - 1) % actor->size, tag, actor->comm,
              &relay->requests[0]);
    dawdle(actor);
    MPI_Isend(relay->out, relay->bytes, MPI_BYTE, (actor->rank + 1) % actor->size, tag, actor->comm,
              &relay->requests[1]);
}

static void relay_finish(struct actor *actor, struct relay *relay)
{
    complete(actor, 2, relay->requests);
    CHECK(pattern_holds(relay->in, (size_t)relay->bytes, relay->seed + (uint64_t)actor->rank));
    free(relay->in);
    free(relay->out);
}

static void attach(const struct actor *actor)
{
    if (actor->endpoint != MPIX_ENDPOINT_NULL)
        MPIX_Attach_endpoint(actor->endpoint);
}

static void *play_an_act_on_this_thread(void *actor)
{
    attach(actor);
    play_any_act(actor);
    return NULL;
}

static void migrate(struct actor *actor)
{
    struct relay relay;
    pthread_t successor;
    relay_start(actor, &relay);
    MPIX_Detach_endpoint();
    CHECK_EQUAL(pthread_create(&successor, NULL, play_an_act_on_this_thread, actor), 0);
    pthread_join(successor, NULL);
    attach(actor);
    relay_finish(actor, &relay);
}

static void share_the_endpoint(struct actor *actor)
{
    struct actor sharers[MOST_SHARERS];
    pthread_t threads[MOST_SHARERS];
    int count = 1 + agreed(actor, MOST_SHARERS);
    for (int i = 0; i < count; i++) {
        MPI_Comm copy;
        MPI_Comm_dup(actor->comm, &copy);
        sharers[i] = actor_on(copy, actor->endpoint, random_next(&actor->script));
        CHECK_EQUAL(pthread_create(&threads[i], NULL, play_an_act_on_this_thread, &sharers[i]), 0);
    }
    exchange_messages(actor);
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&sharers[i].comm);
    }
}

static void split_and_play(struct actor *actor)
{
    MPI_Comm part;
    MPI_Comm_split(actor->comm, chosen(actor, 2), chosen(actor, 100), &part);
    struct actor member = actor_on(part, actor->endpoint, random_next(&actor->script));
    play_any_act(&member);
    MPI_Comm_free(&part);
}

void play_any_act(struct actor *actor)
{
    static void (*const acts[])(struct actor *) = {
        exchange_messages, exchange_messages,  exchange_messages, flood_one_rank, rely_on_the_helper,
        run_collectives,   run_collectives,    use_a_window,      use_a_window,   migrate,
        split_and_play,    share_the_endpoint, use_a_file,
    };
    if (actor->size == 1)
        (agreed(actor, 2) ? run_collectives : use_a_window)(actor);
    else
        acts[agreed(actor, sizeof acts / sizeof *acts)](actor);
}

struct part {
    pthread_t thread;
    MPIX_Endpoint endpoint;
    uint64_t script;
};

static void *play_a_round(void *argument)
{
    const struct part *part = argument;
    if (part->endpoint != MPIX_ENDPOINT_NULL)
        MPIX_Attach_endpoint(part->endpoint);
    MPI_Comm comm;
    MPI_Comm_dup(part->endpoint != MPIX_ENDPOINT_NULL ? MPIX_COMM_ENDPOINTS : MPI_COMM_WORLD, &comm);
    struct actor actor = actor_on(comm, part->endpoint, part->script);
    int act_of_spawn = agreed(&actor, ACTS_IN_A_ROUND); /* only one, since it takes long */
    for (int act = 0; act < ACTS_IN_A_ROUND; act++) {
        if (act == act_of_spawn)
            spawn_and_play(&actor);
        play_any_act(&actor);
    }
    MPI_Comm_free(&comm);
    return NULL;
}

/* Messages of the world are in flight during both Create and Free. */
static void play_on_new_endpoints(struct actor *world, int count)
{
    MPIX_Endpoint *endpoints = test_allocate((size_t)count, sizeof(MPIX_Endpoint));
    struct part *parts = test_allocate((size_t)count, sizeof *parts);
    uint64_t script = random_next(&world->script);
    struct relay relay;
    relay_start(world, &relay);
    MPIX_Create_endpoints(count, MPI_INFO_NULL, endpoints);
    for (int i = 0; i < count; i++) {
        parts[i] = (struct part){.endpoint = endpoints[i], .script = script};
        CHECK_EQUAL(pthread_create(&parts[i].thread, NULL, play_a_round, &parts[i]), 0);
        dawdle(world);
    }
    relay_finish(world, &relay);
    for (int i = 0; i < count; i++)
        pthread_join(parts[i].thread, NULL);
    relay_start(world, &relay);
    MPIX_Free_endpoints(count, endpoints);
    relay_finish(world, &relay);
    free(parts);
    free(endpoints);
}

int main(int argc, char **argv)
{
    if (argc == 2 && getenv("WEFT_PARENT"))
        return play_as_child(argv[1]);
    if (argc != 4 && argc != 5) {
        fprintf(stderr, "usage: %s SEED SECONDS MOST-ENDPOINTS [REST-MILLISECONDS]\n", argv[0]);
        return EXIT_FAILURE;
    }
    uint64_t seed = strtoull(argv[1], NULL, 10);
    double seconds = strtod(argv[2], NULL);
    int most_endpoints = (int)strtol(argv[3], NULL, 10), rest = argc == 5 ? (int)strtol(argv[4], NULL, 10) : 0;
    MPIX_Init_endpoints(&argc, &argv);
    struct actor world = actor_on(MPI_COMM_WORLD, MPIX_ENDPOINT_NULL, seed);
    double start = MPI_Wtime();
    for (int round = 1, go_on = 1; go_on; round++) {
        if (most_endpoints > 0)
            play_on_new_endpoints(&world, 1 + chosen(&world, most_endpoints));
        else
            play_a_round(&(struct part){.endpoint = MPIX_ENDPOINT_NULL, .script = random_next(&world.script)});
        sleep_milliseconds(rest);
        go_on = MPI_Wtime() - start < seconds;
        MPI_Bcast(&go_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
        if (world.rank == 0) {
            printf("seed %" PRIu64 ": round %d done after %.0f s\n", seed, round, MPI_Wtime() - start);
            fflush(stdout);
        }
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
