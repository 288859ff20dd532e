/* Damaged host lists, host files and rank files give either sound entries or a message. Arguments: SEED ROUNDS. */
#include "damage.h"
#include "hosts.h"

#include <stdio.h>
#include <string.h>

enum { CAPACITY = 512 };

static const char *const samples[] = {
    "a slots=2 max_slots=4\nb.example:3 ifhn=b-ib user=me # note\n",
    "n[08-11,3]x[1-2]:2, me@c\n10.0.0.1 4 all.q UNDEFINED\nfe80::1\n",
    "rank 0=a slot=1:0-2;0:*\nrank 2 = +n1 slot=3,4\nrank 1=b\n",
    "a:2,b[1-3],c:*",
};

static const char *const scraps[] = {"[", "]", "-", ":",    "=",     ",",          " ", "\n", "#",    "@",
                                     "0", "7", "*", "rank", "slot=", "4294967296", "+", "\t", "\xff", "user"};

static bool is_sound(const struct host_list *list)
{
    bool is = list->count > 0;
    for (const struct host_entry *entry = list->entries; entry < list->entries + list->count; entry++) {
        is &= *entry->name && *entry->name != '-' && !strpbrk(entry->name, "\n#=,[];'\"$");
        is &= entry->slots >= 0 && entry->slots <= MOST_RANKS && entry->most_slots >= 0;
    }
    return is;
}

int main(int argc, char *argv[])
{
    char *(*const parsers[])(const char *, struct host_list *) = {hosts_parse_file, hosts_parse_rank_file,
                                                                  hosts_parse_option};
    long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1000, accepted[LENGTH_OF(parsers)] = {0};
    damage_seed(argc > 1 ? strtoull(argv[1], NULL, 10) : 1);
    for (long round = 0; round < rounds; round++) {
        char text[CAPACITY];
        snprintf(text, sizeof text, "%s", samples[random_below(LENGTH_OF(samples))]);
        for (size_t blows = random_below(5); blows > 0; blows--)
            damage(text, sizeof text, scraps, LENGTH_OF(scraps));
        for (size_t i = 0; i < LENGTH_OF(parsers); i++) {
            struct host_list list = {0};
            char *problem = parsers[i](text, &list);
            bool is_right = problem ? strlen(problem) > 10 : is_sound(&list);
            accepted[i] += !problem;
            free(problem);
            host_list_clear(&list);
            if (!is_right) {
                printf("parser %zu fails in round %ld on:\n%s\n", i, round, text);
                return EXIT_FAILURE;
            }
        }
    }
    for (size_t i = 0; i < LENGTH_OF(parsers); i++) {
        if (accepted[i] == 0 || accepted[i] == rounds) {
            printf("parser %zu accepted %ld of %ld texts\n", i, accepted[i], rounds);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
