#include "placement.h"

#include "base/digest.h"
#include "base/table.h"
#include "machine.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

static struct table host_numbers; /* by the digest of the name; each is its index plus 1 */
static struct host_list common;   /* for the parts that name no hosts */

static int add_host(struct job *job, const char *name, bool is_this_one)
{
    for (int i = 0; is_this_one && i < job->host_count; i++)
        if (job->hosts[i].is_this_one)
            return i;
    size_t count = (size_t)job->host_count;
    bool is_full = (count & (count - 1)) == 0;
    if (is_full)
        job->hosts = reallocate(job->hosts, 2 * count + 1, sizeof *job->hosts);
    job->hosts[count] = (struct host){.name = duplicate_text(name), .is_this_one = is_this_one};
    return job->host_count++;
}

static int host_named(struct job *job, const char *name)
{
    struct table_key key = table_key_of(digest_add_text(0, name));
    intptr_t number = (intptr_t)table_get(&host_numbers, key);
    if (number == 0) {
        number = 1 + add_host(job, name, job->is_all_on_this_host || host_is_this_one(name));
        table_set(&host_numbers, key, (void *)number);
    }
    return (int)number - 1;
}

static void leave_out_this_host(struct host_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!host_is_this_one(list->entries[i].name))
            list->entries[kept++] = list->entries[i];
    if (kept == 0 && list->count > 0)
        refuse("-nolocal leaves no host to run on");
    list->count = kept;
}

/* A rank file's +n2 is the third host. */
static void resolve_relative_hosts(struct job *job)
{
    for (size_t i = 0; i < job->rank_file.count; i++) {
        struct host_entry *entry = &job->rank_file.entries[i];
        int place;
        if (*entry->name != '+')
            continue;
        if (!parse_number(entry->name + 2, job->host_count - 1, &place))
            refuse("the rank file names %s, but the job has the hosts +n0 to +n%d", entry->name, job->host_count - 1);
        entry->name = job->hosts[place].name;
    }
}

static void find_common_hosts(struct job *job)
{
    for (int i = 0; i < job->part_count; i++) {
        const struct host_list *own = &job->parts[i].hosts;
        for (size_t entry = 0; entry < own->count; entry++)
            host_list_add(&common, own->entries[entry].name, own->entries[entry].slots)->most_slots =
                own->entries[entry].most_slots;
        common.is_cycled |= own->is_cycled;
        common.slots_by_core |= own->slots_by_core;
    }
    if (common.count == 0)
        hosts_of_allocation(&common);
    if (common.count == 0) {
        host_list_add(&common, own_host_name(), 0);
        common.slots_by_core = true;
    }
}

void placement_find_hosts(struct job *job)
{
    find_common_hosts(job);
    if (job->avoids_this_host) {
        leave_out_this_host(&common);
        for (int i = 0; i < job->part_count; i++)
            leave_out_this_host(&job->parts[i].hosts);
    }
    for (size_t i = 0; i < common.count; i++)
        host_named(job, common.entries[i].name);
    resolve_relative_hosts(job);
    for (size_t i = 0; i < job->rank_file.count; i++)
        host_named(job, job->rank_file.entries[i].name);
}

bool placement_needs_counts(const struct job *job)
{
    if (job->binding.per_domain)
        return true;
    if (job->ranks_per_host || job->rank_file.count > 0)
        return false;
    bool lacks_slots = false;
    for (size_t i = 0; i < common.count; i++)
        lacks_slots |= common.entries[i].slots == 0;
    return lacks_slots && common.slots_by_core;
}

hwloc_obj_type_t placement_unit(const struct job *job)
{
    return job->binding.per_domain ? job->binding.domain.type : HWLOC_OBJ_CORE;
}

static int slots_of(struct job *job, const struct host_list *list, size_t index)
{
    const struct host_entry *entry = &list->entries[index];
    int number = host_named(job, entry->name);
    const struct host *host = &job->hosts[number];
    if (job->binding.per_domain)
        return (int)MIN((long)job->binding.per_domain * host->units, MOST_RANKS);
    if (job->ranks_per_host)
        return job->ranks_per_host;
    if (entry->slots)
        return entry->slots;
    if (!list->slots_by_core || !host->units)
        return 1;
    return MAX(1, host->units / MAX(1, job->binding.cores_each));
}

/* A stop is a host with the slots that a part has there. */
struct route {
    struct stop {
        int host;
        long slots;
    } * stops;
    int count;
    long slots;
};

/* Only a cycled list keeps the entries of one host apart. */
static struct route make_route(struct job *job, const struct host_list *list)
{
    bool is_per_host = job->ranks_per_host || job->binding.per_domain;
    bool merges = is_per_host || !list->is_cycled;
    struct route route = {.stops = allocate_zeroed(list->count, sizeof *route.stops)};
    struct stop **stop_of_host = allocate_zeroed((size_t)job->host_count, sizeof *stop_of_host);
    for (size_t i = 0; i < list->count; i++) {
        int host = host_named(job, list->entries[i].name), slots = slots_of(job, list, i);
        if (stop_of_host[host] && is_per_host)
            continue;
        if (!stop_of_host[host] || !merges)
            stop_of_host[host] = &route.stops[route.count++];
        stop_of_host[host]->host = host;
        stop_of_host[host]->slots += slots;
        route.slots += slots;
    }
    free(stop_of_host);
    return route;
}

/* The largest count up to `most` in a list such as 1,2:16:2. */
static int largest_soft_count(const char *list, int most)
{
    long best = 0;
    struct words ranges = words_split(list, ",");
    for (size_t i = 0; i < ranges.count; i++) {
        char *at = ranges.items[i];
        long first = strtol(at, &at, 10);
        long last = *at == ':' ? strtol(at + 1, &at, 10) : first;
        long step = *at == ':' ? strtol(at + 1, &at, 10) : 1;
        if (step == 0 || at[strspn(at, " ")] || labs(first / 2) > INT_MAX || labs(last / 2) > INT_MAX)
            refuse("-soft has \"%.100s\"; it accepts COUNT, FIRST:LAST and FIRST:LAST:STEP, with commas between",
                   ranges.items[i]);
        long low = step > 0 ? first : last, high = step > 0 ? last : first;
        for (long count = MIN(most, high); count > best && count >= low; count--)
            if ((count - first) % step == 0)
                best = count;
    }
    if (best == 0)
        refuse("-soft %.100s allows no count from 1 to %d", list, most);
    words_clear(&ranges);
    return (int)best;
}

static void count_ranks(struct job *job, struct part *part, const struct route *route)
{
    if (part->ranks == 0) {
        long slots = job->rank_file.count > 0 ? (long)job->rank_file.count - job->rank_count : route->slots;
        part->ranks = (int)MAX(1, MIN(slots, MOST_RANKS));
    }
    if (part->soft_counts)
        part->ranks = largest_soft_count(part->soft_counts, part->ranks);
    if (part->ranks > MOST_RANKS - job->rank_count)
        refuse("the job has more than %d ranks, which is the limit", MOST_RANKS);
    if (part->threads != AUTOMATIC_THREADS)
        return;
    int domains = machine_count(job, HWLOC_OBJ_NUMANODE);
    part->threads = (int)howmany(part->ranks, (long)domains * job->host_count);
    if (part->threads > MOST_THREADS)
        refuse("-ranks-per-process comes to %d; it accepts auto or a number from 1 to %d", part->threads, MOST_THREADS);
    if (domains > 1 && !job->binding.domain.count && !job->binding.grain.count)
        job->binding.domain = (struct unit){HWLOC_OBJ_NUMANODE, 1};
}

/* Adds a process with as many of the part's `*left` ranks as one holds. */
static struct process *place(struct job *job, int part, int host, int *left)
{
    int ranks = MIN(*left, MAX(1, job->parts[part].threads));
    *left -= ranks;
    job->rank_count += ranks;
    job->hosts[host].ranks += ranks;
    return job_add_process(job, part, host, ranks);
}

static void place_by_rank_file(struct job *job, int part, int left)
{
    if ((size_t)job->rank_count + (size_t)left > job->rank_file.count)
        refuse("the job has %d ranks or more, and the rank file places %zu", job->rank_count + left,
               job->rank_file.count);
    while (left > 0) {
        const struct host_entry *entries = &job->rank_file.entries[job->rank_count];
        int host = host_named(job, entries->name);
        struct process *process = place(job, part, host, &left);
        for (int i = 0; i < process->ranks; i++) {
            if (host_named(job, entries[i].name) != host)
                refuse("the rank file puts ranks of one process on %s and on %s", entries->name, entries[i].name);
            if (!entries[i].cpus)
                continue;
            char *before = process->cpus;
            process->cpus = text_format("%s;%s", before ? before : "", entries[i].cpus);
            free(before);
        }
    }
}

/* Each stop takes its slots in turn. The slots that earlier parts took are passed over. */
static void place_in_cycles(struct job *job, int part, const struct route *route, long taken, int left)
{
    taken %= MAX(1, route->slots);
    while (left > 0) {
        for (int i = 0; i < route->count; i++) {
            long passed = MIN(taken, route->stops[i].slots);
            taken -= passed;
            for (long slots = route->stops[i].slots - passed; slots > 0 && left > 0;)
                slots -= place(job, part, route->stops[i].host, &left)->ranks;
        }
    }
}

/* One process to each host in turn, passing over full ones while there are others. */
static void place_by_host(struct job *job, int part, const struct route *route, int left)
{
    bool all_are_full = false;
    while (left > 0) {
        int before = left;
        for (int i = 0; i < route->count && left > 0; i++)
            if (all_are_full || job->hosts[route->stops[i].host].ranks < route->stops[i].slots)
                place(job, part, route->stops[i].host, &left);
        all_are_full |= left == before;
    }
}

/* The hosts fill up in their order, and share evenly what is beyond all their slots. */
static void place_by_slot(struct job *job, int part, const struct route *route, int left)
{
    long beyond = left;
    for (int i = 0; i < route->count; i++)
        beyond -= MAX(0, route->stops[i].slots - job->hosts[route->stops[i].host].ranks);
    beyond = MAX(0, beyond);
    for (int i = 0; i < route->count; i++) {
        const struct host *host = &job->hosts[route->stops[i].host];
        long room = MAX(0, route->stops[i].slots - host->ranks);
        long extra = howmany(beyond, route->count - i);
        if (host->most_slots && i < route->count - 1)
            extra = MIN(extra, MAX(0, host->most_slots - host->ranks - room));
        beyond -= extra;
        for (room += extra; room > 0 && left > 0;)
            room -= place(job, part, route->stops[i].host, &left)->ranks;
    }
}

static void place_part(struct job *job, int index)
{
    struct part *part = &job->parts[index];
    const struct host_list *list = part->hosts.count > 0 ? &part->hosts : &common;
    struct route route = make_route(job, list);
    count_ranks(job, part, &route);
    bool is_per_host = job->ranks_per_host || job->binding.per_domain;
    if (job->rank_file.count > 0)
        place_by_rank_file(job, index, part->ranks);
    else if (job->deals_by_host || (part->threads > 1 && !is_per_host))
        place_by_host(job, index, &route, part->ranks);
    else if (list->is_cycled || is_per_host)
        place_in_cycles(job, index, &route, list == &common ? job->rank_count : 0, part->ranks);
    else
        place_by_slot(job, index, &route, part->ranks);
    free(route.stops);
}

static void count_slots(struct job *job)
{
    struct route route = make_route(job, &common);
    for (int i = 0; i < route.count; i++) {
        struct host *host = &job->hosts[route.stops[i].host];
        host->slots = (int)MIN(host->slots + route.stops[i].slots, MOST_RANKS);
    }
    for (size_t i = 0; i < common.count; i++) {
        int number = host_named(job, common.entries[i].name);
        job->hosts[number].most_slots = MIN(job->hosts[number].most_slots + common.entries[i].most_slots, MOST_RANKS);
    }
    if (!job->universe_size)
        job->universe_size = (int)MIN(route.slots, MOST_RANKS);
    free(route.stops);
}

static void check_choices(const struct job *job)
{
    for (const struct host *host = job->hosts; host < job->hosts + job->host_count; host++) {
        if (host->most_slots && host->ranks > host->most_slots)
            refuse("%s would get %d ranks, and its max_slots is %d", host->name, host->ranks, host->most_slots);
        if (job->refuses_crowding && host->slots && host->ranks > host->slots)
            refuse("%s would get %d ranks for its %d slots, and oversubscribing was ruled out", host->name, host->ranks,
                   host->slots);
    }
    bool is_input_taken = job->input_rank < 0;
    for (int i = 0; i < job->process_count; i++)
        is_input_taken |= process_takes_input(&job->processes[i]);
    if (!is_input_taken)
        refuse("the input is to go to rank %d, but no process begins with that rank; the job has %d ranks",
               job->input_rank, job->rank_count);
}

void placement_make_processes(struct job *job)
{
    count_slots(job);
    for (int part = 0; part < job->part_count; part++)
        place_part(job, part);
    job_number_processes(job);
    check_choices(job);
}
