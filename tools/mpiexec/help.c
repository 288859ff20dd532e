#include "help.h"

#include "prterun.h"

#include <stdio.h>
#include <string.h>

enum { NAMES_WIDTH = 32, PAGE_WIDTH = 100 };

static const char usage[] = "[OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...";

static const char description[] =
    "Starts an MPI job. On one host it needs no other launcher. Other hosts are reached through prterun, and get the "
    "WEFT_, OMP_, GOMP_ and UCX_ variables and LD_LIBRARY_PATH. Options take one dash or two.";

static const char *const examples[] = {"OMP_NUM_THREADS=4 mpiexec -n 2 ./heat",
                                       "mpiexec -n 8 -ranks-per-process 4 -l ./app",
                                       "mpiexec -n 3 -host left:2,right:1 ./heat"};

static _Noreturn void finish(void)
{
    if (fflush(stdout) != 0)
        refuse("cannot write to the standard output");
    exit(EXIT_SUCCESS);
}

/* Such as "-n, -np, -c COUNT", with `quote` around each. */
static char *spell(const struct option *option, const char *quote)
{
    struct words names = words_split(option->names, " ");
    char *text = duplicate_text("");
    for (size_t i = 0; i < names.count; i++) {
        bool has_values = i == names.count - 1 && *option->values;
        char *longer = text_format("%s%s%s-%s%s%s%s", text, i > 0 ? ", " : "", quote, names.items[i],
                                   has_values ? " " : "", has_values ? option->values : "", quote);
        free(text);
        text = longer;
    }
    words_clear(&names);
    return text;
}

/* Goes on from `column`, and gives the column where it ends. */
static int print_wrapped(const char *text, int column, int indent)
{
    struct words words = words_split(text, " ");
    for (size_t i = 0; i < words.count; i++) {
        if (column + 1 + (int)strlen(words.items[i]) > PAGE_WIDTH || (i == 0 && column >= indent && column > 0)) {
            putchar('\n');
            column = 0;
        }
        int spaces = column < indent ? indent - column : column > 0;
        column += printf("%*s%s", spaces, "", words.items[i]);
    }
    words_clear(&words);
    return column;
}

static _Noreturn void print_text(unsigned origins)
{
    printf("usage: mpiexec %s\n\n", usage);
    print_wrapped(description, 0, 0);
    putchar('\n');
    const char *heading = NULL;
    for (const struct option *option = options; option < options + option_count; option++) {
        if (!option->names)
            heading = option->meaning;
        if (!(option->origins & origins))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        char *names = spell(option, "");
        print_wrapped(option->meaning, print_wrapped(names, 0, 2), NAMES_WIDTH);
        putchar('\n');
        free(names);
    }
    puts("\nExamples:");
    for (size_t i = 0; i < LENGTH_OF(examples); i++)
        printf("  %s\n", examples[i]);
    finish();
}

void print_help(struct reading *reading UNUSED, char *values[] UNUSED)
{
    print_text(WEFT);
}

void print_all_help(struct reading *reading UNUSED, char *values[] UNUSED)
{
    print_text(WEFT | OPEN_MPI | HYDRA | INTEL);
}

static void print_roff_line(const char *text)
{
    for (; *text; text++)
        if (*text == '-')
            fputs("\\-", stdout);
        else
            putchar(*text);
    putchar('\n');
}

static void print_manual_page(void)
{
    puts(".TH MPIEXEC 1 \"\" \"Weft " PROJECT_VERSION "\"\n.ad l\n.nh\n.SH NAME\nmpiexec, mpirun \\- start an MPI job");
    printf(".SH SYNOPSIS\n.B mpiexec\n%s\n.SH DESCRIPTION\n%s\n.SH OPTIONS\n", usage, description);
    for (const struct option *option = options; option < options + option_count; option++) {
        if (!option->names) {
            printf(".SS %s\n", option->meaning);
            continue;
        }
        char *names = spell(option, "");
        fputs(".TP\n.B ", stdout);
        print_roff_line(names);
        print_roff_line(option->meaning);
        free(names);
    }
    puts(".SH EXIT STATUS\nThat of the first process to fail, or 128 plus the signal that killed it. "
         "2 for a wrong command line, 110 after a timeout, 126 or 127 for a program that cannot run or is not found.");
    puts(".SH EXAMPLES\n.nf");
    for (size_t i = 0; i < LENGTH_OF(examples); i++)
        print_roff_line(examples[i]);
    puts(".fi\n.SH SEE ALSO\n.BR weft (1)");
}

static void print_origins(unsigned origins)
{
    static const char *const names[] = {"Weft", "Open MPI", "MPICH", "Intel"};
    const char *separator = "";
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        if (origins & 1U << i) {
            printf("%s%s", separator, names[i]);
            separator = ", ";
        }
    }
}

static void print_markdown(void)
{
    puts("# Options of mpiexec\n\n"
         "`mpiexec` takes the options of Open MPI's, MPICH's and Intel MPI's launchers, with one dash or two, so most "
         "job\n"
         "scripts run unchanged. It refuses any that is not here, and names the nearest. "
         "[Launching](../guide/launching.md)\n"
         "says where its defaults differ from theirs. `mpiexec --help-as markdown` prints this page.");
    for (const struct option *option = options; option < options + option_count; option++) {
        if (!option->names) {
            printf("\n## %s\n\n| Option | From | Meaning |\n|---|---|---|\n", option->meaning);
            continue;
        }
        char *names = spell(option, "`");
        printf("| %s | ", names);
        print_origins(option->origins);
        printf(" | %s |\n", option->meaning);
        free(names);
    }
}

void print_help_as(struct reading *reading, char *values[])
{
    if (is_one_of(values[0], "man"))
        print_manual_page();
    else if (is_one_of(values[0], "markdown"))
        print_markdown();
    else
        refuse_value(reading, values[0], "man or markdown");
    finish();
}

void print_version(struct reading *reading UNUSED, char *values[] UNUSED)
{
    puts("Weft " PROJECT_VERSION);
    finish();
}

void print_prterun(struct reading *reading UNUSED, char *values[] UNUSED)
{
    puts(prterun_path());
    finish();
}
