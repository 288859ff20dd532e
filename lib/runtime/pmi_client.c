/* The client of a PMI-1 launcher: Hydra, Intel's, Flux, or srun --mpi=pmi2. It has a store of short texts, which shows
 * what was put once all processes have passed a barrier. A card goes there in hexadecimal, in pieces. */
#include "base/error.h"
#include "base/memory.h"
#include "runtime/pmi_link.h"
#include "runtime/protocol.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Slurm offers values of 1024 bytes, but reads no longer line. */
enum { LONGEST_VALUE = 512, SHORTEST_VALUE = 64, LARGEST_CARD = 16 * 1024 * 1024 };

static pthread_mutex_t link_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner; /* which is not a child that it has forked */
static bool is_in_mpi;
static int exit_status;
static int own_rank, job_size;
static char store[256];
static size_t piece_bytes;
static struct card **cards; /* by rank, once fetched */

static int finalize(void)
{
    struct pmi_line line;
    TRY(pmi_send("cmd=finalize"));
    return pmi_receive("finalize_ack", &line);
}

static void abort_job(int status)
{
    if (pmi_is_connected())
        pmi_send("cmd=abort exitcode=%d", status);
}

/* PMI-1 has no way back, so a process that may yet open a session takes its leave only here. And srun would let the
 * others wait for one that has left in the midst of MPI. */
__attribute__((destructor)) static void part_at_exit(void)
{
    if (getpid() != owner || !pmi_is_connected())
        return;
    if (!is_in_mpi) {
        finalize();
        pmi_disconnect();
        return;
    }
    error_print("it exited without calling MPI_Finalize");
    fflush(NULL);
    abort_job(exit_status ? exit_status : EXIT_FAILURE);
}

/* The handlers that the program has registered earlier run after this one, and may still finalize. */
static void note_exit(int status, void *unused UNUSED)
{
    exit_status = status;
}

static int open_link(void)
{
    if (pmi_is_connected())
        return MPI_SUCCESS;
    if (owner)
        return fail(MPI_ERR_OTHER, "a PMI-1 launcher cannot start MPI again after MPI_Finalize; open the first session "
                                   "before that, or use Weft's mpiexec or srun --mpi=pmix");
    owner = getpid();
    on_exit(note_exit, NULL);
    TRY(pmi_connect(&own_rank, &job_size));
    struct pmi_line line;
    TRY(pmi_send("cmd=get_maxes"));
    TRY(pmi_receive("maxes", &line));
    int longest = pmi_number(&line, "vallen_max", 0);
    if (longest < SHORTEST_VALUE)
        return fail(MPI_ERR_OTHER, "the launcher's PMI-1 values hold %d bytes, and Weft needs %d", longest,
                    SHORTEST_VALUE);
    piece_bytes = (min_size((size_t)longest, LONGEST_VALUE) - 1) / 2;
    TRY(pmi_send("cmd=get_my_kvsname"));
    TRY(pmi_receive("my_kvsname", &line));
    const char *name = pmi_value(&line, "kvsname");
    if (!name)
        return fail(MPI_ERR_OTHER, "the launcher names no PMI-1 store; it answers \"%.100s\"", line.text);
    snprintf(store, sizeof store, "%.*s", (int)strcspn(name, " "), name);
    return MPI_SUCCESS;
}

static int put(const char *key, const char *value)
{
    struct pmi_line line;
    TRY(pmi_send("cmd=put kvsname=%s key=%s value=%s", store, key, value));
    TRY(pmi_receive("put_result", &line));
    if (pmi_number(&line, "rc", 0) != 0)
        return fail(MPI_ERR_OTHER, "cannot publish start-up data: the launcher answers \"%.100s\"", line.text);
    return MPI_SUCCESS;
}

/* The value, within `line`; or NULL. */
static const char *get(const char *key, struct pmi_line *line)
{
    if (pmi_send("cmd=get kvsname=%s key=%s", store, key) != MPI_SUCCESS ||
        pmi_receive("get_result", line) != MPI_SUCCESS || pmi_number(line, "rc", 0) != 0)
        return NULL;
    char *value = (char *)pmi_value(line, "value");
    if (value)
        value[strcspn(value, " ")] = '\0';
    return value;
}

/* (vector,(FIRST-HOST,HOSTS,RANKS-ON-EACH),...) is repeated until all ranks have a host. False if it is not that. */
static bool read_mapping(const char *mapping, int hosts[])
{
    static const char start[] = "(vector,";
    if (!mapping || strncmp(mapping, start, strlen(start)) != 0)
        return false;
    const char *first_block = mapping + strlen(start), *at = first_block;
    for (int rank = 0; rank < job_size;) {
        int first, count, each, length = 0;
        if (sscanf(at, "(%9d,%9d,%9d)%n", &first, &count, &each, &length) != 3 || length == 0 || count < 1 || each < 1)
            return false;
        for (long i = 0; i < (long)count * each && rank < job_size; i++)
            hosts[rank++] = first + (int)(i / each);
        at += length;
        if (*at != ',' && strcmp(at, ")") != 0)
            return false;
        at = *at == ',' ? at + 1 : first_block;
    }
    return true;
}

/* Gives the processes that have our host's name our rank as their host, and the others none. */
static int compare_host_names(const char *own_name, int hosts[])
{
    char key[32];
    struct pmi_line line;
    snprintf(key, sizeof key, "weft-host-%d", own_rank);
    TRY(put(key, own_name));
    TRY(pmi_enter_barrier());
    pmi_barrier_is_over(true);
    for (int rank = 0; rank < job_size; rank++) {
        snprintf(key, sizeof key, "weft-host-%d", rank);
        const char *name = get(key, &line);
        if (!name)
            return fail(MPI_ERR_OTHER, "process %d published no host name; all processes must run the same Weft", rank);
        hosts[rank] = strcmp(name, own_name) == 0 ? own_rank : -1;
    }
    return MPI_SUCCESS;
}

static int find_host_ranks(struct launch_facts *facts)
{
    struct pmi_line line;
    int *hosts = allocate_zeroed((size_t)job_size, sizeof *hosts);
    facts->host_ranks = hosts;
    bool is_mapped = job_size == 1 || read_mapping(get("PMI_process_mapping", &line), hosts);
    if (!is_mapped)
        TRY(compare_host_names(facts->host_name, hosts));
    int own_host = hosts[own_rank];
    for (int rank = 0; rank < job_size; rank++)
        if (hosts[rank] == own_host)
            facts->host_ranks[facts->host_size++] = rank;
    /* The launcher may take one machine for several. */
    if (is_mapped && facts->host_size < job_size) {
        size_t length = strcspn(facts->host_name, ".");
        snprintf(facts->host_name + length, sizeof facts->host_name - length, "#%d", own_host);
    }
    return MPI_SUCCESS;
}

static int ask_facts(struct launch_facts *facts)
{
    struct pmi_line line;
    TRY(open_link());
    facts->rank = own_rank;
    facts->size = job_size;
    snprintf(facts->name, sizeof facts->name, "%s", store);
    TRY(pmi_send("cmd=get_appnum"));
    TRY(pmi_receive("appnum", &line));
    int application = pmi_number(&line, "appnum", 0);
    facts->application = application > 0 ? application : 0;
    TRY(pmi_send("cmd=get_universe_size"));
    TRY(pmi_receive("universe_size", &line));
    facts->universe_size = pmi_number(&line, "size", 0);
    cards = allocate_zeroed((size_t)job_size, sizeof *cards);
    return find_host_ranks(facts);
}

static int join(struct launch_facts *facts)
{
    pthread_mutex_lock(&link_lock);
    int error = ask_facts(facts);
    is_in_mpi = true;
    pthread_mutex_unlock(&link_lock);
    return error;
}

static int ask_size(void)
{
    pthread_mutex_lock(&link_lock);
    open_link();
    int size = job_size;
    pthread_mutex_unlock(&link_lock);
    return size;
}

static void leave(void)
{
    pthread_mutex_lock(&link_lock);
    finalize();
    pmi_disconnect();
    for (int rank = 0; cards && rank < job_size; rank++)
        free(cards[rank]);
    free(cards);
    cards = NULL;
    pthread_mutex_unlock(&link_lock);
}

static void detach(void)
{
    is_in_mpi = false;
}

static int reattach(void)
{
    is_in_mpi = true;
    return MPI_SUCCESS;
}

static int put_card(const struct card *card)
{
    for (size_t piece = 0, done = 0; done < card->bytes; piece++, done += piece_bytes) {
        char key[48], digits[LONGEST_VALUE];
        snprintf(key, sizeof key, "weft-%d-%zu", own_rank, piece);
        for (size_t i = 0; i < min_size(piece_bytes, card->bytes - done); i++)
            snprintf(digits + 2 * i, sizeof "ff", "%02x", ((const unsigned char *)card)[done + i]);
        TRY(put(key, digits));
    }
    return pmi_enter_barrier();
}

static int commit(const struct card *card)
{
    pthread_mutex_lock(&link_lock);
    int error = put_card(card);
    pthread_mutex_unlock(&link_lock);
    return error;
}

static bool has_started(int rank UNUSED)
{
    pthread_mutex_lock(&link_lock);
    bool have_all_started = pmi_barrier_is_over(false);
    pthread_mutex_unlock(&link_lock);
    return have_all_started;
}

/* Gives how many bytes it held. */
static size_t get_piece(int rank, size_t done, unsigned char *data)
{
    char key[48];
    struct pmi_line line;
    snprintf(key, sizeof key, "weft-%d-%zu", rank, done / piece_bytes);
    const char *digits = get(key, &line);
    size_t bytes = digits ? min_size(strlen(digits) / 2, piece_bytes) : 0;
    for (size_t i = 0; i < bytes; i++)
        data[i] = (unsigned char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
    return bytes;
}

/* The first piece holds the head, which tells the length. */
static struct card *get_card(int rank)
{
    struct card *card = NULL;
    size_t done = 0;
    while (!card || done < card->bytes) {
        card = reallocate(card, done + piece_bytes, 1);
        size_t bytes = get_piece(rank, done, (unsigned char *)card + done);
        done += bytes;
        if (bytes == 0 || done < sizeof *card || card->bytes > LARGEST_CARD) {
            free(card);
            return NULL;
        }
    }
    return card;
}

static void *fetch(int rank, const char *key, size_t *bytes)
{
    pthread_mutex_lock(&link_lock);
    if (!cards[rank] && pmi_barrier_is_over(true))
        cards[rank] = get_card(rank);
    void *data = card_read(cards[rank], key, bytes);
    pthread_mutex_unlock(&link_lock);
    return data;
}

const struct launcher_protocol pmi_protocol = {.size = ask_size,
                                               .join = join,
                                               .leave = leave,
                                               .detach = detach,
                                               .reattach = reattach,
                                               .commit = commit,
                                               .has_started = has_started,
                                               .fetch = fetch,
                                               .abort = abort_job};
