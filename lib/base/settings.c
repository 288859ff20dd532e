#include "base/settings.h"

#include "base/error.h"
#include "base/launch_protocol.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct settings settings;

const struct setting setting_table[] = {
    {.name = "WEFT_FIFOS",
     .preset = "auto",
     .accepts = "auto or a number from 1 to 16384",
     .meaning = "Size of the process's FIFO pool; auto is the largest of 8, its share of the node's hardware threads "
                "and the OpenMP team size",
     .words = {"auto"},
     .least = 1,
     .most = MAX_FIFOS,
     .number = &settings.fifos},
    {.name = "WEFT_TRANSPORT",
     .preset = "auto",
     .accepts = "auto or ucx",
     .meaning = "ucx sends everything between processes through UCX, as if each had a node to itself",
     .words = {"auto", "ucx"},
     .number = &settings.transport,
     .must_agree = true},
    {.name = "WEFT_PROGRESS",
     .preset = "auto",
     .accepts = "auto or thread",
     .meaning = "thread has a progress thread advance everything at once, the user's code included",
     .words = {"auto", "thread"},
     .number = &settings.progress},
    {.name = "WEFT_STRIPES",
     .preset = "auto",
     .accepts = "auto or a number from 1 to 16",
     .meaning = "Most FIFOs that one large network transfer is spread over; auto is 1, whose transfers UCX spreads "
                "over the adapters",
     .words = {"auto"},
     .least = 1,
     .most = MAX_STRIPES,
     .number = &settings.stripes},
    {.name = "WEFT_RDMA",
     .preset = "auto",
     .accepts = "auto, on or off",
     .meaning = "Whether puts and gets between nodes are UCX's; auto is on where the adapter can do them",
     .words = {"auto", "on", "off"},
     .number = &settings.rdma},
    {.name = "WEFT_ALGORITHMS",
     .preset = "auto",
     .accepts = "auto or a list like allreduce=ring,bcast=binomial",
     .meaning = "Forces the algorithms of collectives",
     .text = &settings.algorithms,
     .must_agree = true},
    {.name = "WEFT_WAYS",
     .preset = "auto",
     .accepts = "auto or a list like kernel,packets",
     .meaning = "Forces bulk data to move by the first of these ways that can carry it",
     .text = &settings.ways},
    {.name = "WEFT_DIRECT_COPY",
     .preset = "on",
     .accepts = "on or off",
     .meaning = "off never copies straight between the private memories of two processes",
     .words = {"on", "off"},
     .number = &settings.direct_copy},
    {.name = "WEFT_STREAMING_STORES",
     .preset = "auto",
     .accepts = "auto, on or off",
     .meaning =
         "Whether bulk data on the node bypasses the caches; auto does so between far cores, where that is quick",
     .words = {"auto", "on", "off"},
     .number = &settings.streaming_stores},
    {.name = "WEFT_SCHEDULE",
     .preset = "auto",
     .accepts = "auto, kernel or a seed from 0 to 2147483647",
     .meaning = "kernel leaves ranks that outnumber their cores to the kernel's scheduler; a seed runs the ranks of "
                "one process by turns, in an order that repeats",
     .words = {"auto", "kernel"},
     .most = INT_MAX,
     .number = &settings.schedule,
     .amount = &settings.seed},
    {.name = "WEFT_ROUTES",
     .preset = "on",
     .accepts = "on or off",
     .meaning = "off keeps all communicators and windows of an MPI_THREAD_MULTIPLE process on one FIFO",
     .words = {"on", "off"},
     .number = &settings.routes},
    {.name = "WEFT_HELP",
     .preset = "on",
     .accepts = "on or off",
     .meaning = "off leaves an unattended endpoint unanswered, to show what a program relies on",
     .words = {"on", "off"},
     .number = &settings.help},
    {.name = "WEFT_SAFETY_NET_MS",
     .preset = "250",
     .accepts = "a number of milliseconds from 1 to 86400000",
     .meaning = "Longest sleep without a look around; nothing should depend on it",
     .least = 1,
     .most = 86400000,
     .number = &settings.safety_net_ms,
     .is_live = true},
    {.name = "WEFT_CONNECT_TIMEOUT",
     .preset = "120",
     .accepts = "never or a number of seconds from 1 to 86400",
     .meaning = "How long MPI_Comm_connect waits at a live port to be accepted",
     .words = {"never"},
     .least = 1,
     .most = 86400,
     .number = &settings.connect_timeout,
     .is_live = true},
    {.name = "WEFT_EXTENTS",
     .preset = "standard",
     .accepts = "standard, mpich or openmpi",
     .meaning = "Whose rule gives a derived datatype its bounds; other MPIs' binaries get their library's",
     .words = {"standard", "mpich", "openmpi"},
     .number = &settings.extents,
     .is_for_stand_ins = true},
    {.name = "WEFT_BSEND_OVERHEAD",
     .preset = "512",
     .accepts = "a number of bytes from 0 to 512",
     .meaning = "What each buffered message takes of the attached buffer, besides its data; less for other MPIs' ABIs",
     .most = 512,
     .number = &settings.bsend_overhead,
     .is_for_stand_ins = true},
    {.name = "WEFT_PROFILE",
     .preset = "none",
     .accepts = "a file",
     .meaning = "Where the job's profile is written at its end",
     .text = &settings.profile,
     .is_path = true,
     .must_agree = true},
    {.name = "WEFT_TRACE",
     .preset = "none",
     .accepts = "a file",
     .meaning = "Where the job's timeline is written at its end",
     .text = &settings.trace,
     .is_path = true,
     .must_agree = true},
    {.name = "WEFT_CHECK",
     .preset = "off",
     .accepts = "on, warn or off",
     .meaning = "on checks the program's use of MPI, and explains a deadlock; warn goes on after a mistake",
     .words = {"off", "on", "warn"},
     .number = &settings.checks,
     .must_agree = true},
    {.name = "WEFT_RANKS_PER_PROCESS",
     .preset = "1",
     .accepts = "auto or a number from 1 to 16384",
     .meaning =
         "Runs the program's main on this many threads of each process, each as a rank; auto is one for each core"},
    {.name = "WEFT_RANK_INTERPRETERS",
     .preset = "python",
     .accepts = "beginnings of file names, with commas between, or none",
     .meaning = "Programs that run as thread ranks although they load MPI only later"},
    {.name = "WEFT_BIND_RANKS",
     .preset = "on",
     .accepts = "on or off",
     .meaning = "on gives each thread rank its share of the process's cores, if each can have one",
     .words = {"on", "off"},
     .number = &settings.bind_ranks},
    {.name = "WEFT_SHARED_LIBRARIES",
     .preset = "none",
     .accepts = "beginnings of file names, with commas between",
     .meaning = "Libraries of which the ranks of a process share one copy"},
    {.name = "WEFT_CC", .preset = "cc", .accepts = "a command", .meaning = "The compiler that mpicc runs"},
    {.name = "WEFT_CXX", .preset = "c++", .accepts = "a command", .meaning = "The compiler that mpicxx runs"},
    {.name = "WEFT_FC", .preset = "gfortran", .accepts = "a command", .meaning = "The compiler that mpifort runs"},
    {.name = "WEFT_LAUNCHER",
     .preset = "none",
     .accepts = "a command",
     .meaning = "A prterun or an mpirun of Open MPI, through which mpiexec then starts every job"},
};

const size_t setting_count = LENGTH_OF(setting_table);

/* Lower case, and without the spaces at the ends. In free text the spaces inside go too. */
static void tidy(const char *typed, bool is_text, char *value)
{
    size_t length = 0;
    for (; *typed; typed++)
        if (!isspace((unsigned char)*typed) || (length > 0 && !is_text))
            value[length++] = (char)tolower((unsigned char)*typed);
    while (length > 0 && isspace((unsigned char)value[length - 1]))
        length--;
    value[length] = '\0';
}

static int count_words(const struct setting *setting)
{
    int count = 0;
    while (count < (int)LENGTH_OF(setting->words) && setting->words[count])
        count++;
    return count;
}

static bool parse_number(const struct setting *setting, const char *value)
{
    for (int word = 0; word < count_words(setting); word++) {
        if (strcmp(value, setting->words[word]) == 0) {
            *setting->number = word;
            return true;
        }
    }
    char *end;
    long number = strtol(value, &end, 10);
    if (setting->most == 0 || *end || number < setting->least || number > setting->most)
        return false;
    if (setting->amount) {
        *setting->number = count_words(setting);
        *setting->amount = (int)number;
    } else {
        *setting->number = (int)number;
    }
    return true;
}

static int read_setting(const struct setting *setting, const char *typed)
{
    if (!typed)
        typed = setting->preset;
    if (strlen(typed) > LONGEST_SETTING)
        return fail(MPI_ERR_ARG, "%s is longer than %d characters; it accepts %s", setting->name, LONGEST_SETTING,
                    setting->accepts);
    char value[LONGEST_SETTING + 1];
    tidy(typed, setting->text != NULL, value);
    if (!value[0])
        tidy(setting->preset, false, value);
    if (setting->text) {
        free(*setting->text);
        bool is_preset = strcmp(value, setting->preset) == 0;
        const char *text = setting->is_path ? text_trim(memcpy(value, typed, strlen(typed) + 1)) : value;
        *setting->text = duplicate_text(is_preset ? "" : text);
    } else if (!parse_number(setting, value)) {
        return fail(MPI_ERR_ARG, "%s=\"%.100s\" is not valid; it accepts %s", setting->name, typed, setting->accepts);
    }
    return MPI_SUCCESS;
}

static void warn_if_unknown(const char *assignment)
{
    if (is_launchers_variable(assignment))
        return;
    size_t length = strcspn(assignment, "=");
    for (size_t row = 0; row < setting_count; row++) {
        const char *name = setting_table[row].name;
        if (strlen(name) != length || strncasecmp(assignment, name, length) != 0)
            continue;
        if (strncmp(assignment, name, length) != 0)
            warning("%.*s is ignored; write it in capitals, as %s", (int)length, assignment, name);
        return;
    }
    warning("%.*s is not a setting and is ignored; `weft settings` lists them", (int)min_size(length, 100), assignment);
}

int settings_read(bool warn)
{
    for (char **variable = environ; warn && *variable; variable++)
        if (strncasecmp(*variable, "WEFT_", strlen("WEFT_")) == 0)
            warn_if_unknown(*variable);
    for (size_t row = 0; row < setting_count; row++)
        if (setting_table[row].number || setting_table[row].text)
            TRY(read_setting(&setting_table[row], getenv(setting_table[row].name)));
    return MPI_SUCCESS;
}

int setting_assign(const struct setting *setting, const char *typed)
{
    if (setting->number || setting->text)
        TRY(read_setting(setting, typed));
    setenv(setting->name, typed, true);
    return MPI_SUCCESS;
}

void setting_format(const struct setting *setting, char *text, size_t capacity)
{
    if (setting->text)
        snprintf(text, capacity, "%s", **setting->text ? *setting->text : setting->preset);
    else if (!setting->number)
        snprintf(text, capacity, "%s", getenv(setting->name) ? getenv(setting->name) : setting->preset);
    else if (setting->amount && *setting->number == count_words(setting))
        snprintf(text, capacity, "%d", *setting->amount);
    else if (!setting->amount && setting->most > 0 && *setting->number >= setting->least)
        snprintf(text, capacity, "%d", *setting->number);
    else
        snprintf(text, capacity, "%s", setting->words[*setting->number]);
}
