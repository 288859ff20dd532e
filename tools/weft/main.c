/* `weft` shows how a node's FIFOs are dealt and what a job waits for. This file reads the command line. */
#include "command.h"
#include "text.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/text.h"

#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { EXIT_USAGE = 2, DEFAULT_SEEDS = 100, DEFAULT_TIME_LIMIT = 60, LONGEST_TIME_LIMIT = 1000000 };
enum { TAKES_A_PROGRAM = -1 }; /* in place of a number of operands */

static const char overview[] = "Usage: weft COMMAND [OPTION...]\n"
                               "Shows how Weft deals out this node's FIFOs, and what its jobs wait for.\n"
                               "\n"
                               "  plan         how FIFOs would be dealt to processes and endpoints\n"
                               "  fifos [JOB]  how they are dealt in a running job, and their traffic\n"
                               "  why [JOB]    what each endpoint of a job waits for, and any cycle\n"
                               "  report FILE  where the time of a profiled job went\n"
                               "  top [JOB]    the same for a running job\n"
                               "  explore      run a program under many schedules, to find its races\n"
                               "  run PROGRAM  run a program with thread ranks or another ABI, under any launcher\n"
                               "  jobs         your jobs on this node\n"
                               "  settings     the WEFT_ variables, with their defaults and meanings\n"
                               "  ways         the ways in which bulk data can move\n"
                               "  algorithms   the algorithms of each collective\n"
                               "\n"
                               "Every command takes --help, and all but run --json.\n"
                               "`weft --version` gives the version.\n"
                               "\n"
                               "Examples:\n"
                               "  weft plan --processes 2 --endpoints 4\n"
                               "  weft fifos --watch\n"
                               "  weft why\n";

#define JOB_HELP                                                                                                       \
    "JOB is a handle from `weft jobs`, a job's name, or the pid of one of its\n"                                       \
    "processes or of their launcher. Leave it out if you have only one job.\n"

static const char plan_help[] = "Usage: weft plan [OPTION...]\n"
                                "Shows how a node's FIFOs would be dealt, by the library's own rules.\n"
                                "\n"
                                "  -p, --processes P    processes on the node (default 1)\n"
                                "  -e, --endpoints E    endpoints in each (default 1), or a count for each: 4,2\n"
                                "  -f, --fifos F        the pool of each (default: WEFT_FIFOS, or else the largest\n"
                                "                       of 8, its share of the hardware threads, and E)\n"
                                "  -t, --topology T     an hwloc synthetic description or XML file (default: here)\n"
                                "  -o, --picture FILE   also draw the machine with lstopo: FILE.svg, FILE.ascii, ...\n"
                                "  -j, --json           print JSON\n"
                                "\n"
                                "Examples:\n"
                                "  weft plan --processes 2 --endpoints 4\n"
                                "  weft plan -p 4 -e 6 --topology 'package:2 core:24 pu:2' --picture node.svg\n"
                                "  weft plan -e 3 --fifos 8 --json | jq '.processes[0].endpoints[].fifos'\n";

static const char fifos_help[] = "Usage: weft fifos [JOB] [OPTION...]\n"
                                 "Shows a running job's phase, endpoints, attached threads and traffic per FIFO.\n"
                                 "\n"
                                 "  -w, --watch          refresh, with rates, until the job ends\n"
                                 "  -i, --interval S     watch, with S seconds between refreshes (default 1)\n"
                                 "  -c, --count N        watch, and stop after N refreshes\n"
                                 "  -o, --picture FILE   also draw the machine with lstopo: FILE.svg, FILE.ascii, ...\n"
                                 "  -j, --json           print JSON; when watching, one line for each refresh\n"
                                 "\n" JOB_HELP "\n"
                                 "Examples:\n"
                                 "  weft fifos\n"
                                 "  weft fifos \"$(pgrep -n heat)\" --watch --interval 0.5\n";

static const char why_help[] = "Usage: weft why [JOB] [--hosts A,B,...] [--json]\n"
                               "Shows what each endpoint of a running, hung or stopped job waits for: its call,\n"
                               "communicator, peer and tag, the ranks missing from a collective, endpoints that\n"
                               "were never attached, messages that nearly match, and any cycle.\n"
                               "\n"
                               "  -s, --hosts A,B,...  also ask these hosts, by ssh, and join the reports\n"
                               "\n" JOB_HELP "\n"
                               "Examples:\n"
                               "  weft why\n"
                               "  weft why --json | jq .cycles\n";

static const char report_help[] = "Usage: weft report FILE [LATER-FILE] [--json] [--html PAGE]\n"
                                  "Says where the time went in a job that ran with WEFT_PROFILE=FILE: who kept the\n"
                                  "others waiting, at which line, and why if that is known. Given two files, it\n"
                                  "says what has changed.\n"
                                  "\n"
                                  "  -H, --html PAGE   also write a page with time by rank and who talks to whom\n"
                                  "\n"
                                  "Examples:\n"
                                  "  WEFT_PROFILE=run.json mpiexec -n 4 ./solver && weft report run.json\n"
                                  "  weft report before.json after.json\n";

static const char top_help[] = "Usage: weft top [JOB] [OPTION...]\n"
                               "Says where a running job's time goes. It profiles the job meanwhile,\n"
                               "and on a terminal refreshes until the job ends.\n"
                               "\n"
                               "  -w, --watch       refresh, also where the output is no terminal\n"
                               "  -i, --interval S  watch, with S seconds between refreshes (default 1)\n"
                               "  -c, --count N     watch, and stop after N refreshes\n"
                               "  -j, --json        print JSON; when watching, one line for each refresh\n"
                               "\n" JOB_HELP "\n"
                               "Examples:\n"
                               "  weft top\n";

static const char explore_help[] = "Usage: weft explore [OPTION...] -n RANKS PROGRAM [ARGUMENT...]\n"
                                   "Runs a program again and again with WEFT_CHECK=on, each time under another seed\n"
                                   "for the order of its ranks and messages. Says under which seeds it fails, hangs\n"
                                   "or prints something different, and gives the command that repeats each.\n"
                                   "\n"
                                   "  -n, --ranks N     the ranks, which run as threads of one process\n"
                                   "  -S, --seeds N     try the seeds from 1 to N (default 100)\n"
                                   "  -T, --timeout S   take a run for hung after S seconds (default 60)\n"
                                   "  -j, --json        print JSON\n"
                                   "\n"
                                   "Example:\n"
                                   "  weft explore -n 4 ./solver small.in\n";

static const char run_help[] =
    "Usage: weft run [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
    "Gives a process that another launcher starts what Weft's mpiexec would: thread\n"
    "ranks, and MPICH's or Open MPI's ABI where the program needs it. It then becomes\n"
    "the program.\n"
    "\n"
    "  --ranks-per-process N  run N ranks as threads; auto gives one to each core\n"
    "  --abi NAME             mpich, openmpi or standard; by default what the program loads\n"
    "  --env NAME=VALUE       set a variable\n"
    "  --wdir FOLDER          start in the folder\n"
    "\n"
    "Example:\n"
    "  srun -n 2 -c 8 weft run --ranks-per-process 8 -- ./app\n";

static const char jobs_help[] = "Usage: weft jobs [--json]\n"
                                "Lists your jobs on this node, each with a short handle for `fifos` and `why`.\n"
                                "\n"
                                "Example:\n"
                                "  weft jobs --json | jq '.jobs[].pids'\n";

static const char settings_help[] = "Usage: weft settings [--json]\n"
                                    "Lists every WEFT_ variable with its default and meaning, and checks the ones\n"
                                    "that are set.\n"
                                    "\n"
                                    "Example:\n"
                                    "  WEFT_FIFOS=16 weft settings\n";

static const char ways_help[] = "Usage: weft ways [--json]\n"
                                "Lists the ways in which bulk data can move, in the order in which they are\n"
                                "tried. WEFT_WAYS forces some, and `weft fifos` counts those that a job takes.\n"
                                "\n"
                                "Example:\n"
                                "  weft ways --json | jq -r '.ways[].name'\n";

static const char algorithms_help[] = "Usage: weft algorithms [--json]\n"
                                      "Lists each collective's algorithms, in the order in which they are tried.\n"
                                      "WEFT_ALGORITHMS forces them.\n"
                                      "\n"
                                      "Example:\n"
                                      "  weft algorithms --json | jq .algorithms.allreduce\n";

struct command {
    const char *name;
    void (*run)(const struct options *options); /* NULL if mpiexec does the work */
    const char *letters;                        /* of the options it takes */
    int most_operands;
    const char *help;
};

static const struct command commands[] = {
    {"plan", command_plan, "hjpefto", 0, plan_help},
    {"fifos", command_fifos, "hjwico", 1, fifos_help},
    {"why", command_why, "hjs", 1, why_help},
    {"report", command_report, "hjH", 2, report_help},
    {"top", command_top, "hjwic", 1, top_help},
    {"run", NULL, "h", 0, run_help},
    {"explore", command_explore, "hjnST", TAKES_A_PROGRAM, explore_help},
    {"jobs", command_jobs, "hj", 0, jobs_help},
    {"settings", command_settings, "hj", 0, settings_help},
    {"ways", command_ways, "hj", 0, ways_help},
    {"algorithms", command_algorithms, "hj", 0, algorithms_help},
};

#define SHORT_OPTIONS ":hjp:e:f:t:o:wi:c:H:s:n:S:T:"

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"json", no_argument, NULL, 'j'},
    {"processes", required_argument, NULL, 'p'},
    {"endpoints", required_argument, NULL, 'e'},
    {"fifos", required_argument, NULL, 'f'},
    {"topology", required_argument, NULL, 't'},
    {"picture", required_argument, NULL, 'o'},
    {"html", required_argument, NULL, 'H'},
    {"hosts", required_argument, NULL, 's'},
    {"watch", no_argument, NULL, 'w'},
    {"interval", required_argument, NULL, 'i'},
    {"count", required_argument, NULL, 'c'},
    {"ranks", required_argument, NULL, 'n'},
    {"seeds", required_argument, NULL, 'S'},
    {"timeout", required_argument, NULL, 'T'},
    {0},
};

void refuse(const char *format, ...)
{
    char message[TEXT_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_print("%s", text_printable(message).chars);
    _Exit(EXIT_USAGE);
}

static bool is_blank(const char *text)
{
    return text[strspn(text, " \t")] == '\0';
}

int parse_count(const char *option, const char *value, int most)
{
    char *end;
    long count = strtol(value, &end, 10);
    if (!is_blank(end) || count < 1 || count > most)
        refuse("%s is \"%s\", but it accepts a number from 1 to %d", option, value, most);
    return (int)count;
}

static int parse_pool(char *value)
{
    return strcasecmp(text_trim(value), "auto") == 0 ? AUTOMATIC_POOL : parse_count("--fifos", value, MAX_FIFOS);
}

static uint64_t parse_interval(const char *value)
{
    char *end;
    double seconds = strtod(value, &end);
    if (!is_blank(end) || !(seconds >= 0.01 && seconds <= 3600))
        refuse("--interval is \"%s\", but it accepts seconds from 0.01 to 3600", value);
    return (uint64_t)(seconds * SECONDS);
}

static const char *long_name_of(int letter)
{
    const struct option *option = long_options;
    while (option->name && option->val != letter)
        option++;
    return option->name;
}

static void take_option(int letter, struct options *options)
{
    switch (letter) {
    case 'j':
        options->json = true;
        break;
    case 'p':
        options->processes = parse_count("--processes", optarg, MAX_PLANNED_PROCESSES);
        break;
    case 'e':
        options->endpoints = optarg;
        break;
    case 'f':
        options->fifos = parse_pool(optarg);
        break;
    case 't':
        options->topology = optarg;
        break;
    case 'o':
        options->picture = optarg;
        break;
    case 'H':
        options->page = optarg;
        break;
    case 's':
        options->hosts = optarg;
        break;
    case 'i':
        options->interval = parse_interval(optarg);
        break;
    case 'c':
        options->count = parse_count("--count", optarg, INT_MAX);
        break;
    case 'n':
        options->ranks = parse_count("-n", optarg, INT_MAX);
        break;
    case 'S':
        options->seeds = parse_count("--seeds", optarg, INT_MAX);
        break;
    case 'T':
        options->time_limit = parse_count("--timeout", optarg, LONGEST_TIME_LIMIT);
        break;
    }
    options->watch |= strchr("wic", letter) != NULL;
}

/* argv[0] is the command's name. */
static void run_command(const struct command *command, int argc, char **argv)
{
    bool asks_for_help = argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
    if (!command->run && !asks_for_help)
        command_run(argv + 1, argc - 1);
    struct options options = {
        .endpoints = "1", .interval = SECONDS, .seeds = DEFAULT_SEEDS, .time_limit = DEFAULT_TIME_LIMIT};
    bool takes_a_program = command->most_operands == TAKES_A_PROGRAM;
    const char *short_options = takes_a_program ? "+" SHORT_OPTIONS : SHORT_OPTIONS; /* the rest are the program's */
    for (int letter; (letter = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;) {
        if (letter == ':')
            refuse("--%s needs a value; see `weft %s --help`", long_name_of(optopt), command->name);
        if (letter == '?' && optopt && !long_name_of(optopt))
            refuse("there is no option -%c; see `weft %s --help`", optopt, command->name);
        if (letter == '?')
            refuse("there is no option %s; see `weft %s --help`", argv[optind - 1], command->name);
        if (!strchr(command->letters, letter))
            refuse("%s does not take --%s; see `weft %s --help`", command->name, long_name_of(letter), command->name);
        if (letter == 'h') {
            fputs(command->help, stdout);
            return;
        }
        take_option(letter, &options);
    }
    for (int i = 0; i < command->most_operands && optind < argc; i++)
        options.operands[i] = argv[optind++];
    options.program = argv + optind;
    options.program_words = argc - optind;
    if (optind < argc && !takes_a_program)
        refuse("\"%s\" is one argument too many; see `weft %s --help`", argv[optind], command->name);
    command->run(&options);
}

static const struct command *command_named(const char *name)
{
    struct text known = {""};
    for (size_t i = 0; i < LENGTH_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
        text_list(&known, ", ", commands[i].name);
    }
    refuse("there is no command \"%s\"; there are %s", name, known.chars);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, ""); /* tells which characters the terminal can show */
    if (argc < 2) {
        fputs(overview, stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
        fputs(argc > 2 ? command_named(argv[2])->help : overview, stdout);
    else if (strcmp(argv[1], "--version") == 0)
        puts("weft " PROJECT_VERSION);
    else
        run_command(command_named(argv[1]), argc - 1, argv + 1);
    output_flush();
    return EXIT_SUCCESS;
}
