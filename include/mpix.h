/* Weft's extensions to MPI. Their reference is endpoints.md, steps.md, schedules.md, threads.md and survival.md. */
#ifndef WEFT_MPIX_H
#define WEFT_MPIX_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct MPIX_ABI_Endpoint *MPIX_Endpoint;
typedef struct MPIX_ABI_Schedule *MPIX_Schedule;
typedef int MPIX_Grequest_step_function(MPI_Request request, void *state);
typedef int MPIX_Continue_cb_function(int error, void *state);

#define MPIX_CONT_POLL_ONLY 1
#define MPIX_CONT_DEFER_COMPLETE 2

#define MPIX_ERR_PROC_FAILED 75
#define MPIX_ERR_PROC_FAILED_PENDING 76
#define MPIX_ERR_REVOKED 77
#define MPIX_FT 508

#define MPIX_COMM_ENDPOINTS ((MPI_Comm)0x1001)
#define MPIX_ENDPOINT_NULL ((MPIX_Endpoint)0)
#define MPIX_SCHEDULE_NULL ((MPIX_Schedule)0)

/* Endpoints: threads as ranks */
int MPIX_Init_endpoints(int *argc, char ***argv);
int MPIX_Get_max_endpoints(int *max);
int MPIX_Create_endpoints(int count, MPI_Info info, MPIX_Endpoint endpoints[]);
int MPIX_Attach_endpoint(MPIX_Endpoint endpoint);
int MPIX_Detach_endpoint(void);
int MPIX_Get_endpoint(MPIX_Endpoint *endpoint);
int MPIX_Free_endpoints(int count, MPIX_Endpoint endpoints[]);
int MPIX_Comm_create_endpoints(MPI_Comm parent, int count, MPI_Info info, MPI_Comm comms[]);

/* Progress, and generalized requests that advance with it */
int MPIX_Progress(MPI_Comm comm);
int MPIX_Register_grequest(MPI_Request request, MPI_Comm comm, MPIX_Grequest_step_function *step, void *state);

/* Schedules: collectives of your own */
int MPIX_Schedule_create(MPI_Comm comm, MPIX_Schedule *schedule);
int MPIX_Schedule_send(MPIX_Schedule schedule, const void *buf, MPI_Count count, MPI_Datatype type, int dest);
int MPIX_Schedule_recv(MPIX_Schedule schedule, void *buf, MPI_Count count, MPI_Datatype type, int source);
int MPIX_Schedule_reduce(MPIX_Schedule schedule, const void *in, void *inout, MPI_Count count, MPI_Datatype type,
                         MPI_Op op);
int MPIX_Schedule_copy(MPIX_Schedule schedule, const void *from, void *to, MPI_Count count, MPI_Datatype type);
int MPIX_Schedule_call(MPIX_Schedule schedule, int (*function)(void *state), void *state);
int MPIX_Schedule_request(MPIX_Schedule schedule, MPI_Request persistent);
int MPIX_Schedule_next_round(MPIX_Schedule schedule);
int MPIX_Schedule_commit(MPIX_Schedule *schedule, MPI_Request *request);
int MPIX_Schedule_free(MPIX_Schedule *schedule);

/* Completion callbacks */
int MPIX_Continue_init(int flags, int max_poll, MPI_Info info, MPI_Request *set);
int MPIX_Continue(MPI_Request *request, MPIX_Continue_cb_function *callback, void *state, int flags, MPI_Status *status,
                  MPI_Request set);
int MPIX_Continueall(int count, MPI_Request requests[], MPIX_Continue_cb_function *callback, void *state, int flags,
                     MPI_Status statuses[], MPI_Request set);

/* Surviving a dead process */
int MPIX_Comm_revoke(MPI_Comm comm);
int MPIX_Comm_is_revoked(MPI_Comm comm, int *flag);
int MPIX_Comm_shrink(MPI_Comm comm, MPI_Comm *newcomm);
int MPIX_Comm_ishrink(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request);
int MPIX_Comm_agree(MPI_Comm comm, int *flag);
int MPIX_Comm_iagree(MPI_Comm comm, int *flag, MPI_Request *request);
int MPIX_Comm_get_failed(MPI_Comm comm, MPI_Group *failed);
int MPIX_Comm_ack_failed(MPI_Comm comm, int num_to_ack, int *num_acked);
int MPIX_Comm_failure_ack(MPI_Comm comm);
int MPIX_Comm_failure_get_acked(MPI_Comm comm, MPI_Group *failed);

/* The profiling twins */
int PMPIX_Comm_revoke(MPI_Comm comm);
int PMPIX_Comm_is_revoked(MPI_Comm comm, int *flag);
int PMPIX_Comm_shrink(MPI_Comm comm, MPI_Comm *newcomm);
int PMPIX_Comm_ishrink(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request);
int PMPIX_Comm_agree(MPI_Comm comm, int *flag);
int PMPIX_Comm_iagree(MPI_Comm comm, int *flag, MPI_Request *request);
int PMPIX_Comm_get_failed(MPI_Comm comm, MPI_Group *failed);
int PMPIX_Comm_ack_failed(MPI_Comm comm, int num_to_ack, int *num_acked);
int PMPIX_Comm_failure_ack(MPI_Comm comm);
int PMPIX_Comm_failure_get_acked(MPI_Comm comm, MPI_Group *failed);
int PMPIX_Continue_init(int flags, int max_poll, MPI_Info info, MPI_Request *set);
int PMPIX_Continue(MPI_Request *request, MPIX_Continue_cb_function *callback, void *state, int flags,
                   MPI_Status *status, MPI_Request set);
int PMPIX_Continueall(int count, MPI_Request requests[], MPIX_Continue_cb_function *callback, void *state, int flags,
                      MPI_Status statuses[], MPI_Request set);
int PMPIX_Init_endpoints(int *argc, char ***argv);
int PMPIX_Get_max_endpoints(int *max);
int PMPIX_Create_endpoints(int count, MPI_Info info, MPIX_Endpoint endpoints[]);
int PMPIX_Attach_endpoint(MPIX_Endpoint endpoint);
int PMPIX_Detach_endpoint(void);
int PMPIX_Get_endpoint(MPIX_Endpoint *endpoint);
int PMPIX_Free_endpoints(int count, MPIX_Endpoint endpoints[]);
int PMPIX_Comm_create_endpoints(MPI_Comm parent, int count, MPI_Info info, MPI_Comm comms[]);
int PMPIX_Progress(MPI_Comm comm);
int PMPIX_Register_grequest(MPI_Request request, MPI_Comm comm, MPIX_Grequest_step_function *step, void *state);
int PMPIX_Schedule_create(MPI_Comm comm, MPIX_Schedule *schedule);
int PMPIX_Schedule_send(MPIX_Schedule schedule, const void *buf, MPI_Count count, MPI_Datatype type, int dest);
int PMPIX_Schedule_recv(MPIX_Schedule schedule, void *buf, MPI_Count count, MPI_Datatype type, int source);
int PMPIX_Schedule_reduce(MPIX_Schedule schedule, const void *in, void *inout, MPI_Count count, MPI_Datatype type,
                          MPI_Op op);
int PMPIX_Schedule_copy(MPIX_Schedule schedule, const void *from, void *to, MPI_Count count, MPI_Datatype type);
int PMPIX_Schedule_call(MPIX_Schedule schedule, int (*function)(void *state), void *state);
int PMPIX_Schedule_request(MPIX_Schedule schedule, MPI_Request persistent);
int PMPIX_Schedule_next_round(MPIX_Schedule schedule);
int PMPIX_Schedule_commit(MPIX_Schedule *schedule, MPI_Request *request);
int PMPIX_Schedule_free(MPIX_Schedule *schedule);

#ifdef __cplusplus
}
#endif

#endif
