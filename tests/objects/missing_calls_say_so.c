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

static void file_calls_return(MPI_Comm comm)
{
    MPI_File file = NULL;
    CHECK_MISSING(MPI_File_open(comm, "results", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    CHECK(file == MPI_FILE_NULL);
    CHECK_MISSING(MPI_File_close(0));
    CHECK_MISSING(MPI_File_delete(0, 0));
    CHECK_MISSING(MPI_File_get_amode(0, 0));
    CHECK_MISSING(MPI_File_get_atomicity(0, 0));
    CHECK_MISSING(MPI_File_get_byte_offset(0, 0, 0));
    CHECK_MISSING(MPI_File_get_group(0, 0));
    CHECK_MISSING(MPI_File_get_info(0, 0));
    CHECK_MISSING(MPI_File_get_position(0, 0));
    CHECK_MISSING(MPI_File_get_position_shared(0, 0));
    CHECK_MISSING(MPI_File_get_size(0, 0));
    CHECK_MISSING(MPI_File_get_type_extent(0, 0, 0));
    CHECK_MISSING(MPI_File_get_type_extent_c(0, 0, 0));
    CHECK_MISSING(MPI_File_get_view(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_all(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_all_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_at(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_at_c(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_at_all(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_at_all_c(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_shared(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iread_shared_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_all(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_all_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_at(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_at_c(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_at_all(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_at_all_c(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_shared(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_iwrite_shared_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_preallocate(0, 0));
    CHECK_MISSING(MPI_File_read(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_all(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_all_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_all_begin(0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_all_begin_c(0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_all_end(0, 0, 0));
    CHECK_MISSING(MPI_File_read_at(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_at_c(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_at_all(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_at_all_c(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_at_all_begin(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_at_all_begin_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_at_all_end(0, 0, 0));
    CHECK_MISSING(MPI_File_read_ordered(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_ordered_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_ordered_begin(0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_ordered_begin_c(0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_ordered_end(0, 0, 0));
    CHECK_MISSING(MPI_File_read_shared(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_read_shared_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_seek(0, 0, 0));
    CHECK_MISSING(MPI_File_seek_shared(0, 0, 0));
    CHECK_MISSING(MPI_File_set_atomicity(0, 0));
    CHECK_MISSING(MPI_File_set_info(0, 0));
    CHECK_MISSING(MPI_File_set_size(0, 0));
    CHECK_MISSING(MPI_File_set_view(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_sync(0));
    CHECK_MISSING(MPI_File_write(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_all(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_all_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_all_begin(0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_all_begin_c(0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_all_end(0, 0, 0));
    CHECK_MISSING(MPI_File_write_at(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_at_c(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_at_all(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_at_all_c(0, 0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_at_all_begin(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_at_all_begin_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_at_all_end(0, 0, 0));
    CHECK_MISSING(MPI_File_write_ordered(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_ordered_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_ordered_begin(0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_ordered_begin_c(0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_ordered_end(0, 0, 0));
    CHECK_MISSING(MPI_File_write_shared(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_File_write_shared_c(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_Register_datarep(0, 0, 0, 0, 0));
    CHECK_MISSING(MPI_Register_datarep_c(0, 0, 0, 0, 0));
}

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

static _Thread_local int seen_code;

static void note_error(MPI_File *file, int *code, ...)
{
    CHECK(*file == MPI_FILE_NULL);
    seen_code = *code;
}

/* The default file handler belongs to the process. */
static void file_handler_is_followed(void)
{
    MPI_Errhandler handler;
    MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_set_errhandler(NULL, handler), MPI_ERR_FILE, "only MPI_FILE_NULL");
    MPI_File_create_errhandler(note_error, &handler);
    CHECK_EQUAL(MPI_File_set_errhandler(MPI_FILE_NULL, handler), MPI_SUCCESS);
    MPI_Errhandler_free(&handler);
    int code = MPI_File_sync(MPI_FILE_NULL);
    CHECK(code != MPI_SUCCESS && code == seen_code);
    CHECK_EQUAL(MPI_File_call_errhandler(MPI_FILE_NULL, MPI_ERR_IO), MPI_SUCCESS);
    CHECK_EQUAL(seen_code, MPI_ERR_IO);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
}

void run_test(MPI_Comm comm)
{
    static pthread_once_t handler_tried = PTHREAD_ONCE_INIT;
    pthread_once(&handler_tried, file_handler_is_followed);
    file_calls_return(comm);
    tool_calls_never_raise();
    jobs_cannot_be_joined(comm);
    CHECK_EQUAL(MPI_Barrier(comm), MPI_SUCCESS);
}
