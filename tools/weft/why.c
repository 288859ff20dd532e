/* `weft why`: looks at a job twice, and reports what its endpoints wait for. */
#include "command.h"
#include "wait_graph.h"

#include "base/clock.h"
#include "base/error.h"

/* Long enough for a sleeper that has been woken to run, even on a crowded node. */
#define SECOND_LOOK_AFTER (100 * MILLISECONDS)

void command_why(const struct options *options)
{
    struct job_view *earlier = snapshot_chosen(options->operands[0]);
    struct timespec pause = clock_span(SECOND_LOOK_AFTER);
    nanosleep(&pause, NULL);
    struct job_view *job = snapshot_again(earlier);
    if (!job)
        die("job %s has just ended", earlier->handle);

    struct wait_graph graph = wait_graph_of(job, earlier);
    if (options->hosts)
        why_across_hosts(wait_graph_json(&graph), job->name, options);
    else if (options->json)
        output_json(wait_graph_json(&graph), false);
    else
        wait_graph_print(&graph);
    wait_graph_free(&graph);
    snapshot_free(job);
    snapshot_free(earlier);
}
