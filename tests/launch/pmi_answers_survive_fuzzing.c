/* Damaged answers of a PMI-1 launcher give either sound facts or a message. Arguments: SEED ROUNDS.
 *
 * A process asks in a fixed order, so all the answers wait in a socket pair before it starts. The client cannot start
 * twice, so each round is a child. */
#include "damage.h"

#include "base/error.h"
#include "runtime/protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CAPACITY = 4096, OWN_RANK = 1, JOB_SIZE = 4, PIECE_BYTES = 31 };
enum outcome { INTACT, DIED = EXIT_FAILURE, REFUSED = 10, CHANGED, UNSOUND };

static const char published[] = "what a process publishes";

static const char opening[] = "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n"
                              "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=64\n"
                              "cmd=my_kvsname kvsname=store\n"
                              "cmd=appnum appnum=2\n"
                              "cmd=universe_size size=8\n";

/* Both put ranks 0 and 1 on one host. Without a mapping, the processes compare the names of their hosts. */
static const char *const placements[] = {
    "cmd=get_result rc=0 value=(vector,(0,1,2),(1,2,1))\n",
    "cmd=get_result rc=-1 msg=key_not_found\ncmd=put_result rc=0\ncmd=barrier_out\n"
    "cmd=get_result rc=0 value=left\ncmd=get_result rc=0 value=left\n"
    "cmd=get_result rc=0 value=right\ncmd=get_result rc=0 value=far\n",
};

static const char *const scraps[] = {
    "(",     ")",          ",",         "-",  "=",  " ",  "\n",   "0",      "7",    "ff",
    "rc=1 ", "4294967296", "999999999", "%s", "7f", "00", "\xff", "value=", "cmd=", "cmd=barrier_out\n"};

static void write_answers(char text[CAPACITY], const char *placement, const struct card *card)
{
    FILE *answers = fmemopen(text, CAPACITY, "w");
    fprintf(answers, "%s%s", opening, placement);
    for (size_t done = 0; done < card->bytes; done += PIECE_BYTES)
        fputs("cmd=put_result rc=0\n", answers);
    fputs("cmd=barrier_out\n", answers);
    for (size_t done = 0; done < card->bytes; done += PIECE_BYTES) {
        fputs("cmd=get_result rc=0 value=", answers);
        for (size_t i = done; i < min_size(done + PIECE_BYTES, card->bytes); i++)
            fprintf(answers, "%02x", ((const unsigned char *)card)[i]);
        fputs("\n", answers);
    }
    fclose(answers);
}

static bool is_sound(const struct launch_facts *facts)
{
    bool has_us = false, is_ordered = true;
    for (int i = 0; i < facts->host_size; i++) {
        int rank = facts->host_ranks[i];
        has_us |= rank == OWN_RANK;
        is_ordered &= rank < JOB_SIZE && rank > (i > 0 ? facts->host_ranks[i - 1] : -1);
    }
    return has_us && is_ordered && facts->rank == OWN_RANK && facts->size == JOB_SIZE && facts->application >= 0;
}

static enum outcome refusal(int error)
{
    char message[MPI_MAX_ERROR_STRING];
    error_describe(error, message);
    return strstr(message, "launcher") || strstr(message, "published") ? REFUSED : UNSOUND;
}

static enum outcome start_up(const struct card *card)
{
    struct launch_facts facts = {.host_name = "left"};
    int error = pmi_protocol.join(&facts);
    if (error == MPI_SUCCESS)
        error = pmi_protocol.commit(card);
    if (error != MPI_SUCCESS)
        return refusal(error);
    size_t bytes = 0;
    const char *data = pmi_protocol.fetch(0, "second", &bytes);
    if (!is_sound(&facts) || (data && bytes > card->bytes))
        return UNSOUND;
    bool has_facts = strcmp(facts.name, "store") == 0 && facts.application == 2 && facts.universe_size == 8 &&
                     facts.host_size == 2 && facts.host_ranks[0] == 0;
    return has_facts && data && bytes == sizeof published && memcmp(data, published, bytes) == 0 ? INTACT : CHANGED;
}

/* What the child has printed goes to `said`. */
static enum outcome run_on(const char *answers, const struct card *card, char said[CAPACITY])
{
    int sockets[2], errors[2], status;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0 || pipe(errors) != 0 ||
        write(sockets[0], answers, strlen(answers)) < 0 || shutdown(sockets[0], SHUT_WR) != 0)
        die("cannot prepare the answers");
    pid_t child = fork();
    if (child == 0) {
        char number[16];
        snprintf(number, sizeof number, "%d", sockets[1]);
        setenv("PMI_FD", number, true);
        dup2(errors[1], STDERR_FILENO);
        _exit((int)start_up(card));
    }
    close(errors[1]);
    waitpid(child, &status, 0);
    ssize_t bytes = read(errors[0], said, CAPACITY - 1);
    said[bytes > 0 ? bytes : 0] = '\0';
    close(errors[0]);
    close(sockets[0]);
    close(sockets[1]);
    if (!WIFEXITED(status))
        return UNSOUND;
    if (WEXITSTATUS(status) == DIED)
        return strstr(said, "weft: the launcher") == said ? REFUSED : UNSOUND;
    return WEXITSTATUS(status) < UNSOUND ? WEXITSTATUS(status) : UNSOUND;
}

int main(int argc, char *argv[])
{
    long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1000, seen[UNSOUND + 1] = {0};
    damage_seed(argc > 1 ? strtoull(argv[1], NULL, 10) : 1);
    setenv("PMI_RANK", "1", true);
    setenv("PMI_SIZE", "4", true);
    struct card *card = card_add(card_add(NULL, "first", "1", 1), "second", published, sizeof published);
    for (long round = 0; round < rounds; round++) {
        char answers[CAPACITY], said[CAPACITY];
        write_answers(answers, placements[random_below(LENGTH_OF(placements))], card);
        size_t blows = random_below(4);
        for (size_t blow = 0; blow < blows; blow++)
            damage(answers, sizeof answers, scraps, LENGTH_OF(scraps));
        enum outcome outcome = run_on(answers, card, said);
        if (outcome == UNSOUND || (blows == 0 && outcome != INTACT)) {
            printf("round %ld fails on:\n%s\n%s", round, answers, said);
            exit(EXIT_FAILURE);
        }
        seen[outcome]++;
    }
    free(card);
    printf("%ld intact, %ld changed, %ld refused\n", seen[INTACT], seen[CHANGED], seen[REFUSED]);
    return seen[INTACT] && seen[CHANGED] && seen[REFUSED] ? EXIT_SUCCESS : EXIT_FAILURE;
}
