#include "options.h"

#include "help.h"
#include "option_values.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

enum { ALL = WEFT | OPEN_MPI | HYDRA | INTEL, BOTH_HYDRAS = HYDRA | INTEL };

#define HEADING(text)                                                                                                  \
    {                                                                                                                  \
        .meaning = (text)                                                                                              \
    }
#define OPTION(names_, values_, origins_, take_, meaning_)                                                             \
    {                                                                                                                  \
        (names_), (values_), (origins_), (take_), (meaning_), NULL                                                     \
    }
#define SHORT_FOR(names_, origins_, take_, implied_, meaning_)                                                         \
    {                                                                                                                  \
        (names_), "", (origins_), (take_), (meaning_), (implied_)                                                      \
    }

const struct option options[] = {
    HEADING("Programs"),
    OPTION("n np c", "COUNT", ALL, take_count, "Start this many ranks; by default one for each slot"),
    OPTION("ranks-per-process", "N", WEFT, take_ranks_per_process,
           "Run N ranks as threads of each process; auto gives one process to each NUMA domain"),
    OPTION("soft", "LIST", WEFT, take_soft, "Start the largest count up to -n in a list such as 1,2:16:2"),
    OPTION("abi", "NAME", WEFT, take_abi, "Serve the ABI of mpich or openmpi, or only the standard one"),
    OPTION("wdir wd", "FOLDER", ALL, take_folder, "Start this program in the folder"),
    OPTION("gwdir", "FOLDER", INTEL, take_common_folder, "Start every program in the folder"),
    OPTION("path gpath", "FOLDERS", WEFT | OPEN_MPI | INTEL, take_path, "Look for the program in these folders first"),
    OPTION("arch", "NAME", WEFT, take_architecture, "Refuse to start unless uname -m gives NAME"),
    OPTION("configfile app", "FILE", ALL, take_config_file, "Read one program, with its options, from each line"),
    OPTION("tune", "FILE", OPEN_MPI, take_option_file, "Read further options from the file"),
    OPTION("usize", "SIZE", BOTH_HYDRAS, take_universe_size, "Set MPI_UNIVERSE_SIZE; by default the count of slots"),
    OPTION("umask gumask", "MASK", INTEL, take_umask, "Set the umask of the processes on this host"),
    OPTION("initial-errhandler", "NAME", WEFT | OPEN_MPI, take_error_handler,
           "Accepts only mpi_errors_are_fatal, the default"),

    HEADING("Hosts"),
    OPTION("host H", "A[:SLOTS],...", ALL, take_hosts, "Fill these hosts in their order; each has one slot by default"),
    OPTION("hosts hostlist hosts-group", "A[:SLOTS],...", BOTH_HYDRAS, take_cycled_hosts,
           "Go round these hosts, giving each its slots"),
    OPTION("hostfile file default-hostfile", "FILE", WEFT | OPEN_MPI | INTEL, take_host_file,
           "Fill the hosts in the file; each has a slot for each core by default"),
    OPTION("f machinefile machine machines machinelist", "FILE", OPEN_MPI | BOTH_HYDRAS, take_cycled_host_file,
           "Go round the hosts in the file; each has one slot by default"),
    OPTION("rankfile rf", "FILE", OPEN_MPI, take_rank_file, "Place and bind each rank as the file says"),
    OPTION("ppn N npernode perhost grr", "COUNT", ALL, take_ranks_per_host, "Put this many ranks on each host"),
    SHORT_FOR("pernode", OPEN_MPI, take_ranks_per_host, "1", "-ppn 1"),
    SHORT_FOR("bynode rr loadbalance", OPEN_MPI | INTEL, take_map_by, "node", "--map-by node"),
    SHORT_FOR("nolocal skip-launch-node", OPEN_MPI | BOTH_HYDRAS, take_map_by, ":NOLOCAL", "Leave this host out"),
    SHORT_FOR("oversubscribe", OPEN_MPI, take_map_by, ":OVERSUBSCRIBE", "Allow more ranks than slots, the default"),
    SHORT_FOR("nooversubscribe", OPEN_MPI, take_map_by, ":NOOVERSUBSCRIBE", "Refuse more ranks than slots"),
    OPTION("launcher bootstrap", "NAME", BOTH_HYDRAS, take_remote_shell_kind,
           "Reach hosts by ssh or rsh, or by the batch system; fork runs all on this host"),
    OPTION("launcher-exec bootstrap-exec r rsh", "COMMAND", BOTH_HYDRAS, take_remote_shell,
           "Reach hosts by this command in place of ssh"),
    OPTION("bootstrap-exec-args", "WORDS", INTEL, take_remote_shell_options, "Give these words to that command"),
    OPTION("iface", "DEVICE", BOTH_HYDRAS, take_device, "Use this network device, by setting UCX_NET_DEVICES"),
    OPTION("prtemca", "NAME VALUE", OPEN_MPI, take_prterun_setting, "Pass a setting to prterun, where that is used"),
    OPTION("launch-agent prefix tmpdir", "VALUE", OPEN_MPI, take_prterun_option, "Passed to prterun in the same way"),

    HEADING("Binding"),
    OPTION("bind-to", "WHAT[:COUNT]", WEFT | OPEN_MPI | HYDRA, take_bind_to,
           "Bind to none, hwthread, core, l1cache, l2cache, l3cache, numa or package, or to user:0+1,2+3"),
    OPTION("map-by", "WHAT[:PE=CORES]", WEFT | OPEN_MPI | HYDRA, take_map_by,
           "Deal processes by slot, node, seq, ppr:COUNT:WHAT, rankfile:file=FILE, or anything that -bind-to takes"),
    OPTION("rank-by", "WHAT", OPEN_MPI, take_rank_by, "With slot, core or fill, number a domain's processes in a row"),
    OPTION("cpus-per-proc cpus-per-rank", "CORES", OPEN_MPI, take_cores_each, "--map-by slot:PE=CORES"),
    OPTION("npersocket", "COUNT", OPEN_MPI, take_per_package, "--map-by ppr:COUNT:package"),
    OPTION("ppr", "COUNT:WHAT", OPEN_MPI, take_pattern, "--map-by ppr:COUNT:WHAT"),
    SHORT_FOR("byslot", OPEN_MPI, take_map_by, "slot", "--map-by slot"),
    SHORT_FOR("bycore", OPEN_MPI, take_map_by, "core", "--map-by core"),
    SHORT_FOR("bysocket", OPEN_MPI, take_map_by, "package", "--map-by package"),
    SHORT_FOR("bind-to-core", OPEN_MPI, take_bind_to, "core", "--bind-to core"),
    SHORT_FOR("bind-to-socket", OPEN_MPI, take_bind_to, "package", "--bind-to package"),
    SHORT_FOR("bind-to-none", OPEN_MPI, take_bind_to, "none", "--bind-to none"),
    OPTION("binding", "HOW", BOTH_HYDRAS, take_intel_binding, "As -bind-to, or pin=off, domain=WHAT or map=LIST"),
    OPTION("cpu-set cpu-list slot-list", "LIST", OPEN_MPI, take_cpu_list, "Use only these cores, such as 0-3,8"),
    SHORT_FOR("use-hwthread-cpus", OPEN_MPI, take_map_by, ":HWTCPUS", "Count hardware threads as cores"),
    OPTION("membind", "POLICY", HYDRA, take_memory_policy, "none, firsttouch, bind:NODE or interleave[:NODE]"),
    SHORT_FOR("report-bindings", WEFT | OPEN_MPI, take_display, "bind", "Say what each process is bound to"),
    SHORT_FOR("display-map display-devel-map display-allocation print-rank-map", OPEN_MPI | INTEL, take_display, "map",
              "Say where each rank goes"),
    OPTION("display", "WHAT", OPEN_MPI, take_display, "One of the two above: bind or map"),

    HEADING("Environment"),
    OPTION("env", "NAME VALUE", WEFT | BOTH_HYDRAS, take_variable, "Set a variable for this program; also NAME=VALUE"),
    OPTION("genv", "NAME VALUE", WEFT | BOTH_HYDRAS, take_common_variable, "The same for every program"),
    OPTION("x set-env", "NAME[=VALUE]", WEFT | OPEN_MPI, take_export,
           "Set a variable for every program, or forward it to other hosts; NAME* forwards all that begin so"),
    OPTION("envlist", "NAME,...", BOTH_HYDRAS, take_variable_list, "Pass only these variables to this program"),
    OPTION("genvlist", "NAME,...", BOTH_HYDRAS, take_common_variable_list, "The same for every program"),
    SHORT_FOR("envall", BOTH_HYDRAS, take_inheritance, "all", "Forward all variables to this program's hosts"),
    SHORT_FOR("genvall genvuser envuser fwd-environment", BOTH_HYDRAS, take_common_inheritance, "all",
              "The same for every program"),
    SHORT_FOR("envnone", BOTH_HYDRAS, take_inheritance, "none", "Pass no variable to this program but those named"),
    SHORT_FOR("genvnone", BOTH_HYDRAS, take_common_inheritance, "none", "The same for every program"),
    OPTION("unset-env genvexcl envexcl", "NAME,...", OPEN_MPI | INTEL, take_removal, "Remove these variables"),
    OPTION("prepend-env", "NAME VALUE", OPEN_MPI, take_prepended, "Put the value before a list with colons"),
    OPTION("append-env", "NAME VALUE", OPEN_MPI, take_appended, "Put the value behind such a list"),
    OPTION("mca gmca omca gomca pmixmca gpmixmca", "NAME VALUE", OPEN_MPI, take_mca,
           "Ignored, unless it sets the remote shell, the mapping, the binding, a host file or mca_base_env_list"),

    HEADING("Input and output"),
    OPTION("stdin s", "RANK", WEFT | OPEN_MPI | INTEL, take_input,
           "Give the input to this rank, to none, or on one host to all"),
    SHORT_FOR("l prepend-rank label", WEFT | BOTH_HYDRAS, take_label, "[%r] ", "Begin each line with its rank"),
    OPTION("prepend-pattern", "PATTERN", BOTH_HYDRAS, take_label,
           "Begin each line with this; %r is the rank, %h the host and %t the time"),
    SHORT_FOR("tag-output", OPEN_MPI, take_output, "tag", "Begin each line with its job, rank and stream"),
    SHORT_FOR("timestamp-output prepend-timestamp", OPEN_MPI | INTEL, take_output, "timestamp",
              "Begin each line with the time"),
    SHORT_FOR("merge-stderr-to-stdout", OPEN_MPI, take_output, "merge", "Write errors to the standard output"),
    OPTION("outfile-pattern outfile", "PATTERN", WEFT | BOTH_HYDRAS, take_output_file,
           "Write the standard output to these files, such as out.%r"),
    OPTION("errfile-pattern errfile", "PATTERN", WEFT | BOTH_HYDRAS, take_error_file, "The same for the errors"),
    OPTION("output-filename", "FOLDER", OPEN_MPI, take_output_folder,
           "Also write to FOLDER/1/rank.N/stdout and stderr; only there with FOLDER:nocopy"),
    OPTION("output", "HOW,...", OPEN_MPI, take_output,
           "tag, rank, timestamp, merge, raw, nocopy, dir=FOLDER, or file=NAME for NAME.1.N.out and .err"),

    HEADING("The end of a job"),
    OPTION("timeout", "SECONDS", WEFT | OPEN_MPI, take_timeout, "End the job after this time, with the status 110"),
    OPTION("grace", "SECONDS", WEFT, take_grace, "Wait this long between a signal that ends the job and SIGKILL (3)"),
    SHORT_FOR("survive disable-auto-cleanup", WEFT | BOTH_HYDRAS, take_survival, "ulfm",
              "Let the job go on when a process dies"),
    OPTION("with-ft", "HOW", OPEN_MPI, take_survival, "With ulfm or mpi, -survive"),
    SHORT_FOR("print-all-exitcodes", BOTH_HYDRAS, take_display, "statuses", "Say how each process ended"),

    HEADING("Information"),
    OPTION("show do-not-launch", "", WEFT | OPEN_MPI, take_show, "Print what would be started, and start nothing"),
    OPTION("show-launcher", "", WEFT, print_prterun, "Print the path of the prterun that several hosts would use"),
    OPTION("help h", "", ALL, print_help, "Print Weft's own options"),
    OPTION("help-all", "", WEFT, print_all_help, "Print those of other launchers too"),
    OPTION("help-as", "FORMAT", WEFT, print_help_as, "Print them all as man or markdown"),
    OPTION("version V info", "", ALL, print_version, "Print Weft's version"),

    HEADING("Accepted and ignored"),
    OPTION("allow-run-as-root q quiet v verbose d debug-devel debug-daemons leave-session-attached noprefix novm "
           "enable-mpirun-prefix-by-default report-state-on-timeout get-stack-traces show-progress no-ready-msg "
           "enable-orterun-prefix-by-default debug-daemons-file disable-recovery do-not-resolve fwd-mpirun-port "
           "hetero-nodes no-aggregate-help display-comm display-comm-finalize display-topo",
           "", OPEN_MPI, NULL, "Open MPI's own workings"),
    OPTION("am personality forward-signals max-vm-size spawn-timeout report-uri runtime-options rtos gpu-support",
           "VALUE", OPEN_MPI, NULL, "The same"),
    OPTION("enable-x disable-x disable-hostname-propagation enable-hostname-propagation pmi-port hybrid-hosts profile "
           "enable-auto-cleanup ordered-output noconf cleanup silent-abort pmi-aggregate pmi-noaggregate",
           "", BOTH_HYDRAS, NULL, "Hydra's own workings"),
    OPTION("demux topolib rmk localhost nameserver order-nodes branch-count pmi-connect", "VALUE", BOTH_HYDRAS, NULL,
           "The same"),
    OPTION("shm ofi OFI psm2 PSM2 ib IB rdma RDMA dapl DAPL tmi TMI prot", "", INTEL, NULL,
           "Intel's fabrics; UCX_TLS chooses Weft's"),
    OPTION("memory-alloc-kinds", "KINDS", WEFT | OPEN_MPI | HYDRA, NULL, "Every job has the kinds mpi and system"),

    HEADING("Refused"),
    OPTION("enable-recovery continuous", "", OPEN_MPI, take_refusal,
           "Use -survive, and let the program replace the dead"),
    OPTION("gdb gdba debug debugger tv xterm gtool gtoolfile", "", OPEN_MPI | INTEL, take_refusal,
           "Put the tool before the program, as in mpiexec -n 2 xterm -e gdb ./app"),
    OPTION("check_mpi check-mpi check", "", INTEL, take_refusal, "WEFT_CHECK=on checks a program"),
    OPTION("trace aps mps", "", INTEL, take_refusal, "WEFT_TRACE and WEFT_PROFILE record a run"),
    OPTION("preload-binary preload-files", "", OPEN_MPI, take_refusal, "Files must be at the same paths on all hosts"),
    OPTION("ilp64", "", INTEL, take_refusal, "Weft's Fortran integers have 4 bytes"),
    OPTION("xml xml-file", "", OPEN_MPI, take_refusal, "Output is plain text; -l labels its lines"),
    OPTION("rankmap gpus-per-proc gpu-subdevs-per-proc g", "", HYDRA, take_refusal,
           "Use -rankfile, or a script that reads WEFT_LOCAL_RANK"),
};

const size_t option_count = LENGTH_OF(options);

/* How many letters must be added, dropped or changed. */
static size_t edit_distance(const char *typed, const char *known)
{
    size_t length = strlen(known), *row = allocate_zeroed(length + 1, sizeof *row);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (*typed != known[i - 1]), added = MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = MIN(changed, added);
        }
    }
    size_t distance = row[length];
    free(row);
    return distance;
}

static _Noreturn void refuse_unknown(const char *name, const char *typed)
{
    char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const struct option *option = options; option < options + option_count; option++) {
        struct words names = words_split(option->names ? option->names : "", " ");
        for (size_t i = 0; i < names.count; i++) {
            size_t distance = edit_distance(name, names.items[i]);
            if (distance < least) {
                least = distance;
                free(nearest);
                nearest = duplicate_text(names.items[i]);
            }
        }
        words_clear(&names);
    }
    refuse("there is no option %.200s; the nearest is %s%s, and mpiexec --help-all lists them", typed,
           starts_with(typed, "--") ? "--" : "-", nearest);
}

/* Letter case matters: -n is not -N. */
static bool has_name(const struct option *option, const char *name)
{
    for (const char *at = option->names; at && *at;) {
        size_t length = strcspn(at, " ");
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return true;
        at += length + strspn(at + length, " ");
    }
    return false;
}

const struct option *option_named(const char *name, const char *typed)
{
    for (const struct option *option = options; option < options + option_count; option++)
        if (has_name(option, name))
            return option;
    refuse_unknown(name, typed);
}
