/* `weft why --hosts`: asks each host for its report, and joins the waits into one graph. */
#include "command.h"
#include "grid.h"
#include "wait_graph.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* For the shell at the other end. */
static struct text quoted(const char *word)
{
    struct text text = {"'"};
    for (; *word; word++)
        text_add(&text, *word == '\'' ? "'\\''" : "%c", *word);
    text_add(&text, "'");
    return text;
}

/* Weft is at the same path on every host. */
static json_t *ask_host(char *host, const char *job_name)
{
    int ends[2];
    pid_t child;
    posix_spawn_file_actions_t files;
    char *self = realpath("/proc/self/exe", NULL);
    struct text command = text_of("%s why --json -- %s", quoted(self).chars, quoted(job_name).chars);
    free(self);
    if (*host == '-')
        refuse("--hosts has \"%s\", which is no host's name", host);
    if (pipe2(ends, O_CLOEXEC) != 0)
        die("cannot make a pipe: %s", strerror(errno));
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    int error = posix_spawnp(&child, "ssh", &files, NULL, (char *[]){"ssh", host, command.chars, NULL}, environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (error)
        die("cannot run ssh: %s", strerror(error));
    json_t *report = json_loadfd(ends[0], 0, NULL);
    close(ends[0]);
    waitpid(child, NULL, 0);
    if (!json_is_array(json_object_get(report, "waiting")))
        die("the host %s gave no report", text_printable(host).chars);
    return report;
}

static int number_of(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);
    return json_is_integer(number) ? (int)json_integer_value(number) : -1;
}

static int node_of_rank(const struct wait_graph *graph, int rank)
{
    for (int node = 0; node < graph->node_count; node++)
        if (graph->nodes[node].rank == rank)
            return node;
    return -1;
}

/* Two names may lead to one machine. */
static bool is_listed(const json_t *waiting, const json_t *wait)
{
    size_t place;
    const json_t *listed;
    json_array_foreach (waiting, place, listed)
        if (number_of(listed, "rank") == number_of(wait, "rank") &&
            number_of(listed, "thread") == number_of(wait, "thread"))
            return true;
    return false;
}

/* Keeps the list in the order of ranks. */
static void add_host(json_t *waiting, const json_t *report, const char *host)
{
    size_t index;
    json_t *wait;
    json_array_foreach (json_object_get(report, "waiting"), index, wait) {
        if (is_listed(waiting, wait))
            continue;
        size_t place = json_array_size(waiting);
        while (place > 0 && number_of(json_array_get(waiting, place - 1), "rank") > number_of(wait, "rank"))
            place--;
        json_object_set_new(wait, "host", json_untrusted(host));
        json_array_insert(waiting, place, wait);
    }
}

/* The hosts are not seen at one moment, so only a wait that has lasted has edges. */
static json_t *cycles_among(const json_t *waiting)
{
    struct wait_graph graph = {.nodes = allocate_zeroed(json_array_size(waiting) + 1, sizeof *graph.nodes)};
    size_t index, place;
    json_t *wait, *operation, *cycles = json_array();
    json_array_foreach (waiting, index, wait) {
        if (number_of(wait, "rank") >= 0 && node_of_rank(&graph, number_of(wait, "rank")) < 0)
            graph.nodes[graph.node_count++].rank = number_of(wait, "rank");
    }
    json_array_foreach (waiting, index, wait) {
        int node = node_of_rank(&graph, number_of(wait, "rank"));
        bool is_firm = node >= 0 && json_is_false(json_object_get(wait, "any_will_do")) &&
                       json_number_value(json_object_get(wait, "seconds")) > 0.1;
        json_array_foreach (json_object_get(wait, "operations"), place, operation) {
            int peer = node_of_rank(&graph, number_of(operation, "peer"));
            if (is_firm && peer >= 0 && strcmp(text_in(operation, "kind"), "one-sided") != 0)
                node_list_add(&graph.nodes[node].needs, peer);
        }
    }
    wait_graph_find_cycles(&graph);
    for (int i = 0; i < graph.cycle_count; i++) {
        json_array_append_new(cycles, json_array());
        for (int member = 0; member < graph.cycles[i].count; member++)
            json_array_append_new(json_array_get(cycles, (size_t)i),
                                  json_integer(graph.nodes[graph.cycles[i].nodes[member]].rank));
    }
    wait_graph_free(&graph);
    return cycles;
}

static void print_joined(const json_t *waiting, const json_t *cycles)
{
    size_t index, place;
    json_t *each, *part;
    struct grid grid = grid_new("rllll", "RANK|HOST|CALL|AT|WAITS FOR");
    json_array_foreach (waiting, index, each) {
        struct text peers = {""};
        json_array_foreach (json_object_get(each, "operations"), place, part) {
            int peer = number_of(part, "peer");
            text_list(&peers, ", ", peer < 0 ? "any rank" : text_of("rank %d", peer).chars);
        }
        grid_add(&grid, "%d", number_of(each, "rank"));
        grid_add(&grid, "%s", text_printable(text_in(each, "host")).chars);
        grid_add(&grid, "%s", text_printable(text_in(each, "call")).chars);
        grid_add(&grid, "%s", text_printable(text_in(each, "line")).chars);
        grid_add(&grid, "%s", peers.chars);
    }
    grid_print(&grid);
    puts(json_array_size(cycles) > 0 ? "" : "\nThere is no cycle among these hosts.");
    json_array_foreach (cycles, index, each) {
        printf("Cycle:");
        json_array_foreach (each, place, part)
            printf(" rank %lld%s waits for", json_integer_value(part), place ? ", which" : "");
        printf(" rank %lld.\n", json_integer_value(json_array_get(each, 0)));
    }
}

void why_across_hosts(json_t *own_report, const char *job_name, const struct options *options)
{
    char own_name[256] = "", *list = duplicate_text(options->hosts), *rest = list;
    json_t *waiting = json_array();
    gethostname(own_name, sizeof own_name - 1);
    add_host(waiting, own_report, own_name);
    for (char *host; (host = strsep(&rest, ","));) {
        host = text_trim(host);
        host[strcspn(host, ":")] = '\0'; /* mpiexec's count of slots */
        json_t *report = *host && strcasecmp(host, own_name) != 0 ? ask_host(host, job_name) : NULL;
        add_host(waiting, report, host);
        json_decref(report);
    }
    free(list);
    json_t *cycles = cycles_among(waiting);
    json_object_set_new(own_report, "waiting", waiting);
    json_object_set_new(own_report, "cycles", cycles);
    if (options->json) {
        output_json(own_report, false);
    } else {
        print_joined(waiting, cycles);
        json_decref(own_report);
    }
}
