/* MPI-IO, the tool interface and the calls that join jobs all link, and each says that it is unsupported. */
#include "harness.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void check_missing(int line, int code, const char *call)
{
    char words[128];
    snprintf(words, sizeof words, "%.*s: Weft does not support", (int)strcspn(call, "("), call);
    check_error(__FILE__, line, code, MPI_ERR_UNSUPPORTED_OPERATION, words);
}

#define CHECK_MISSING(call) check_missing(__LINE__, call, #call)
#define CHECK_NO_TOOL(call) CHECK_EQUAL(call, MPI_T_ERR_NOT_SUPPORTED)

static void tool_calls_never_raise(void)
{
    CHECK_NO_TOOL(MPI_T_category_changed(0));
    CHECK_NO_TOOL(MPI_T_category_get_categories(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_category_get_cvars(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_category_get_events(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_category_get_index(0, 0));
    CHECK_NO_TOOL(MPI_T_category_get_info(0, 0, 0, 0, 0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_category_get_num(0));
    CHECK_NO_TOOL(MPI_T_category_get_num_events(0, 0));
    CHECK_NO_TOOL(MPI_T_category_get_pvars(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_cvar_get_index(0, 0));
    CHECK_NO_TOOL(MPI_T_cvar_get_info(0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_cvar_get_num(0));
    CHECK_NO_TOOL(MPI_T_cvar_handle_alloc(0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_cvar_handle_free(0));
    CHECK_NO_TOOL(MPI_T_cvar_read(0, 0));
    CHECK_NO_TOOL(MPI_T_cvar_write(0, 0));
    CHECK_NO_TOOL(MPI_T_enum_get_info(0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_enum_get_item(0, 0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_event_callback_get_info(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_event_callback_set_info(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_event_copy(0, 0));
    CHECK_NO_TOOL(MPI_T_event_get_index(0, 0));
    CHECK_NO_TOOL(MPI_T_event_get_info(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_event_get_num(0));
    CHECK_NO_TOOL(MPI_T_event_get_source(0, 0));
    CHECK_NO_TOOL(MPI_T_event_get_timestamp(0, 0));
    CHECK_NO_TOOL(MPI_T_event_handle_alloc(0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_event_handle_free(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_event_handle_get_info(0, 0));
    CHECK_NO_TOOL(MPI_T_event_handle_set_info(0, 0));
    CHECK_NO_TOOL(MPI_T_event_read(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_event_register_callback(0, 0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_event_set_dropped_handler(0, 0));
    CHECK_NO_TOOL(MPI_T_finalize());
    CHECK_NO_TOOL(MPI_T_init_thread(0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_get_index(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_get_info(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_get_num(0));
    CHECK_NO_TOOL(MPI_T_pvar_handle_alloc(0, 0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_handle_free(0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_read(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_readreset(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_reset(0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_session_create(0));
    CHECK_NO_TOOL(MPI_T_pvar_session_free(0));
    CHECK_NO_TOOL(MPI_T_pvar_start(0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_stop(0, 0));
    CHECK_NO_TOOL(MPI_T_pvar_write(0, 0, 0));
    CHECK_NO_TOOL(MPI_T_source_get_info(0, 0, 0, 0, 0, 0, 0, 0, 0));
    CHECK_NO_TOOL(MPI_T_source_get_num(0));
    CHECK_NO_TOOL(MPI_T_source_get_timestamp(0, 0));
    CHECK_ERROR(MPI_T_ERR_NOT_SUPPORTED, MPI_T_ERR_NOT_SUPPORTED, "tool interface");
}

static void jobs_cannot_be_joined(MPI_Comm comm)
{
    MPI_Comm other = comm;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_MISSING(MPI_Comm_spawn("worker", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, comm, &other, MPI_ERRCODES_IGNORE));
    CHECK(other == MPI_COMM_NULL);
    CHECK_MISSING(MPI_Comm_spawn_multiple(0, NULL, MPI_ARGVS_NULL, NULL, NULL, 0, comm, &other, MPI_ERRCODES_IGNORE));
    char port[MPI_MAX_PORT_NAME] = "";
    CHECK_MISSING(MPI_Comm_accept(port, MPI_INFO_NULL, 0, comm, &other));
    CHECK_MISSING(MPI_Comm_connect(port, MPI_INFO_NULL, 0, comm, &other));

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_MISSING(MPI_Comm_join(-1, &other));
    CHECK_MISSING(MPI_Open_port(MPI_INFO_NULL, port));
    CHECK_MISSING(MPI_Close_port(port));
    CHECK_MISSING(MPI_Publish_name("service", MPI_INFO_NULL, port));
    CHECK_MISSING(MPI_Lookup_name("service", MPI_INFO_NULL, port));
    CHECK_MISSING(MPI_Unpublish_name("service", MPI_INFO_NULL, port));
}

void run_test(MPI_Comm comm)
{
    tool_calls_never_raise();
    jobs_cannot_be_joined(comm);
    CHECK_EQUAL(MPI_Barrier(comm), MPI_SUCCESS);
}
