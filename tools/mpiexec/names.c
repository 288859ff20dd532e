#include "names.h"

#include "server.h"

#include <stdio.h>

struct name {
    pmix_pdata_t data; /* its value is text */
    const struct process *publisher;
    struct name *next;
};

static struct name *names;

static void remove_name(struct name **link)
{
    struct name *name = *link;
    *link = name->next;
    free(name->data.value.data.string);
    free(name);
}

/* The link that points to it, or to NULL. Drops the names of ended processes on the way. */
static struct name **find(const char *key)
{
    struct name **link = &names;
    while (*link) {
        if ((*link)->publisher->state == PROCESS_ENDED)
            remove_name(link);
        else if (strcmp((*link)->data.key, key) == 0)
            break;
        else
            link = &(*link)->next;
    }
    return link;
}

static const struct process *process_named(const pmix_proc_t *name)
{
    return &server_job_named(name->nspace)->processes[name->rank];
}

pmix_status_t names_publish(const pmix_proc_t *publisher, const pmix_info_t info[], size_t count,
                            pmix_op_cbfunc_t done UNUSED, void *state UNUSED)
{
    for (const pmix_info_t *entry = info; entry < info + count; entry++) {
        if (starts_with(entry->key, "pmix.")) /* the range and the like */
            continue;
        if (entry->value.type != PMIX_STRING || !entry->value.data.string)
            return PMIX_ERR_NOT_SUPPORTED;
        struct name **link = find(entry->key);
        if (*link)
            return PMIX_ERR_DUPLICATE_KEY;
        struct name *name = allocate_zeroed(1, sizeof *name);
        name->publisher = process_named(publisher);
        name->data.proc = *publisher;
        snprintf(name->data.key, sizeof name->data.key, "%s", entry->key);
        name->data.value.type = PMIX_STRING;
        name->data.value.data.string = duplicate_text(entry->value.data.string);
        *link = name;
    }
    return PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t names_look_up(const pmix_proc_t *asker UNUSED, char **keys, const pmix_info_t info[] UNUSED,
                            size_t count UNUSED, pmix_lookup_cbfunc_t done, void *state)
{
    if (!keys || !keys[0] || keys[1])
        return PMIX_ERR_NOT_SUPPORTED;
    struct name *name = *find(keys[0]);
    if (!name)
        return PMIX_ERR_NOT_FOUND;
    done(PMIX_SUCCESS, &name->data, 1, state);
    return PMIX_SUCCESS;
}

pmix_status_t names_unpublish(const pmix_proc_t *publisher, char **keys, const pmix_info_t info[] UNUSED,
                              size_t count UNUSED, pmix_op_cbfunc_t done UNUSED, void *state UNUSED)
{
    for (; keys && *keys; keys++) {
        struct name **link = find(*keys);
        if (*link && (*link)->publisher == process_named(publisher))
            remove_name(link);
    }
    return PMIX_OPERATION_SUCCEEDED;
}
