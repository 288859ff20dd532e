/* `weft explore`: runs a program under one seed after another, and tells of those under which it goes wrong. */
#include "seeded_run.h"
#include "text.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

#include <signal.h>
#include <string.h>

/* It gives up once hangs have taken this many time limits. */
enum { LIMITS_SPENT_ON_HANGS = 3 };

static const char *const verdict_names[VERDICTS] = {"passes", "fails", "hangs", "differs"};

struct exploration {
    const struct options *options;
    struct seeded_run reference; /* the first that has passed, once `counts` has one */
    int counts[VERDICTS];
    int tried;
    uint64_t time_in_hangs;
    json_t *findings;
};

/* Comparing what two runs have printed */

/* NULL past the end. */
static const struct printed_line *line_at(const struct seeded_run *run, size_t place)
{
    return place < run->line_count ? &run->lines[place] : NULL;
}

static bool are_of_one_rank(const struct printed_line *one, const struct printed_line *other)
{
    return one && other && one->rank == other->rank;
}

/* Returns whether there is one. */
static bool find_difference(const struct seeded_run *reference, const struct seeded_run *run, size_t *place)
{
    for (*place = 0; *place < max_size(reference->line_count, run->line_count); ++*place) {
        const struct printed_line *expected = line_at(reference, *place), *printed = line_at(run, *place);
        if (!are_of_one_rank(expected, printed) || (!expected->varies && strcmp(expected->text, printed->text) != 0))
            return true;
    }
    return false;
}

/* What differs between two runs of one seed is not the schedule's doing. */
static void learn_which_lines_vary(struct exploration *exploration, const struct seeded_run *run)
{
    struct seeded_run again = seeded_run_make(exploration->options, run->seed);
    for (size_t place = 0; place < exploration->reference.line_count; place++) {
        struct printed_line *expected = &exploration->reference.lines[place];
        const struct printed_line *first = line_at(run, place), *second = line_at(&again, place);
        if (!are_of_one_rank(expected, first) || !are_of_one_rank(expected, second))
            break;
        expected->varies |= strcmp(first->text, second->text) != 0;
    }
    seeded_run_free(&again);
}

static json_t *text_if_of_rank(const struct printed_line *line, int rank)
{
    return line && line->rank == rank ? json_untrusted(line->text) : json_null();
}

/* NULL if the run has printed what the reference did. */
static json_t *difference_from_reference(struct exploration *exploration, const struct seeded_run *run)
{
    const struct seeded_run *reference = &exploration->reference;
    size_t place;
    if (!find_difference(reference, run, &place))
        return NULL;
    learn_which_lines_vary(exploration, run);
    if (!find_difference(reference, run, &place))
        return NULL;
    const struct printed_line *expected = line_at(reference, place), *printed = line_at(run, place);
    int rank = !expected || (printed && printed->rank < expected->rank) ? printed->rank : expected->rank;
    return json_pack("{si si so so}", "from_seed", reference->seed, "rank", rank, "expected",
                     text_if_of_rank(expected, rank), "printed", text_if_of_rank(printed, rank));
}

/* Telling */

static int integer_in(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static void print_errors(const json_t *errors)
{
    for (size_t i = 0; i < json_array_size(errors); i++)
        printf("    %s\n", text_printable(json_string_value(json_array_get(errors, i))).chars);
}

static void print_line_of_seed(int seed, const json_t *line)
{
    printf("    seed %d: %s\n", seed,
           json_is_string(line) ? text_printable(json_string_value(line)).chars : "(no more)");
}

static void print_details(const json_t *finding, const struct options *options)
{
    int seed = integer_in(finding, "seed");
    const json_t *difference = json_object_get(finding, "difference");
    if (difference) {
        printf("\nUnder seed %d, rank %d prints something different:\n", seed, integer_in(difference, "rank"));
        print_line_of_seed(integer_in(difference, "from_seed"), json_object_get(difference, "expected"));
        print_line_of_seed(seed, json_object_get(difference, "printed"));
        return;
    }
    if (json_is_true(json_object_get(finding, "timed_out")))
        printf("\nUnder seed %d it still runs after %d s, which --timeout sets:\n", seed, options->time_limit);
    else
        printf("\nUnder seed %d it ends with status %d:\n", seed, integer_in(finding, "status"));
    print_errors(json_object_get(finding, "errors"));
}

/* NULL if no seed has that verdict. */
static const json_t *first_finding(const struct exploration *exploration, enum verdict verdict)
{
    for (size_t i = 0; i < json_array_size(exploration->findings); i++)
        if (strcmp(text_in(json_array_get(exploration->findings, i), "verdict"), verdict_names[verdict]) == 0)
            return json_array_get(exploration->findings, i);
    return NULL;
}

static void print_summary(const struct exploration *exploration)
{
    const int *counts = exploration->counts;
    struct text seeds = text_counted(exploration->tried, "seed", "seeds");
    if (counts[VERDICT_PASSES] == exploration->tried) {
        printf("It passes, and prints the same, under %s.\n", seeds.chars);
        return;
    }
    for (enum verdict verdict = VERDICT_FAILS; verdict < VERDICTS; verdict++)
        if (first_finding(exploration, verdict))
            print_details(first_finding(exploration, verdict), exploration->options);
    printf("\nOf %s, it passes under %d, fails under %d, hangs under %d, and prints something different under %d.\n",
           seeds.chars, counts[VERDICT_PASSES], counts[VERDICT_FAILS], counts[VERDICT_HANGS], counts[VERDICT_DIFFERS]);
    if (exploration->tried < exploration->options->seeds)
        puts("The other seeds were left out, since the hangs took so long.");
}

/* Exploring */

/* It takes the difference over, which may be NULL. */
static void add_finding(struct exploration *exploration, const struct seeded_run *run, json_t *difference)
{
    char *command = seeded_run_command(exploration->options, run->seed);
    const char *verdict = verdict_names[run->verdict];
    json_array_append_new(exploration->findings,
                          json_pack("{si ss ss si sb sO so*}", "seed", run->seed, "verdict", verdict, "command",
                                    command, "status", run->status, "timed_out", run->ran_out_of_time, "errors",
                                    run->errors, "difference", difference));
    if (!exploration->options->json)
        printf("%-7s  %s\n", verdict, command);
    output_flush();
    free(command);
}

static void give_up_unless_started(const struct seeded_run *run)
{
    if (run->status != STATUS_CANNOT_RUN && run->status != STATUS_NOT_FOUND)
        return;
    for (size_t i = 0; i < json_array_size(run->errors); i++)
        fprintf(stderr, "%s\n", text_printable(json_string_value(json_array_get(run->errors, i))).chars);
    die("the program cannot be started, so no seed was tried");
}

static void try_seed(struct exploration *exploration, int seed)
{
    struct seeded_run run = seeded_run_make(exploration->options, seed);
    if (exploration->tried == 0)
        give_up_unless_started(&run);
    bool has_reference = exploration->counts[VERDICT_PASSES] > 0;
    json_t *difference = NULL;
    if (run.verdict == VERDICT_PASSES && has_reference)
        difference = difference_from_reference(exploration, &run);
    if (difference)
        run.verdict = VERDICT_DIFFERS;

    exploration->tried++;
    exploration->counts[run.verdict]++;
    if (run.verdict == VERDICT_HANGS)
        exploration->time_in_hangs += run.nanoseconds;
    if (run.verdict != VERDICT_PASSES)
        add_finding(exploration, &run, difference);
    if (run.verdict == VERDICT_PASSES && !has_reference)
        exploration->reference = run;
    else
        seeded_run_free(&run);
}

void command_explore(const struct options *options)
{
    if (options->ranks == 0 || options->program_words == 0)
        refuse("explore needs -n with the number of ranks, and then a program; see `weft explore --help`");
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the runs would leave no status */
    struct exploration exploration = {.options = options, .findings = json_array()};
    uint64_t patience = (uint64_t)options->time_limit * SECONDS * LIMITS_SPENT_ON_HANGS;
    while (exploration.tried < options->seeds && exploration.time_in_hangs < patience)
        try_seed(&exploration, exploration.tried + 1);

    if (options->json)
        output_json(json_pack("{si sO}", "seeds", exploration.tried, "findings", exploration.findings), false);
    else
        print_summary(&exploration);
    output_flush();
    seeded_run_free(&exploration.reference);
    json_decref(exploration.findings);
    exit(exploration.counts[VERDICT_PASSES] == exploration.tried ? EXIT_SUCCESS : EXIT_FAILURE);
}
