/* The names that the jobs publish. Only PMIx's thread uses them. One lasts until its publisher ends. */
#pragma once

#include <pmix_server.h>

pmix_status_t names_publish(const pmix_proc_t *publisher, const pmix_info_t info[], size_t count, pmix_op_cbfunc_t done,
                            void *state);
pmix_status_t names_look_up(const pmix_proc_t *asker, char **keys, const pmix_info_t info[], size_t count,
                            pmix_lookup_cbfunc_t done, void *state);
pmix_status_t names_unpublish(const pmix_proc_t *publisher, char **keys, const pmix_info_t info[], size_t count,
                              pmix_op_cbfunc_t done, void *state);
