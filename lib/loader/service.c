#include "loader/service.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "loader/overlay.h"

#include <semaphore.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

enum request_kind { REQUEST_CALL, REQUEST_SHARE, REQUEST_BORROW };

struct service_request {
    enum request_kind kind;
    enum call_length length;
    plain_function *function;
    const long *arguments;
    int descriptor;
    long result;
    int error;
    struct address {
        struct sockaddr_un name;
        socklen_t bytes;
    } asker;
};

/* The request itself stays where it is. Anybody may write to the socket, but only this address space has the secret. */
struct datagram {
    uint64_t secret[2];
    struct service_request *request;
};

static int service_socket;
static struct address service_address;
static uint64_t secret[2];
static sem_t is_ready;

/* Sockets are used by bare system calls here, since descriptors.c replaces the functions. */

union enclosure {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static bool send_datagram(int socket, struct address *to, struct datagram *datagram, int descriptor)
{
    union enclosure enclosure = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct iovec part = {datagram, sizeof *datagram};
    struct msghdr message = {.msg_name = &to->name, .msg_namelen = to->bytes, .msg_iov = &part, .msg_iovlen = 1};
    if (descriptor >= 0) {
        memcpy(CMSG_DATA(&enclosure.header), &descriptor, sizeof descriptor);
        message.msg_control = &enclosure;
        message.msg_controllen = sizeof enclosure;
    }
    return TEMP_FAILURE_RETRY(syscall(SYS_sendmsg, socket, &message, MSG_NOSIGNAL)) > 0;
}

/* Gives the enclosed descriptor, or -1. */
static int receive_datagram(int socket, struct address *from, struct datagram *datagram)
{
    for (;;) {
        union enclosure enclosure;
        struct iovec part = {datagram, sizeof *datagram};
        struct msghdr message = {&from->name, sizeof from->name, &part, 1, &enclosure, CMSG_LEN(sizeof(int)), 0};
        long bytes = TEMP_FAILURE_RETRY(syscall(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC));
        if (bytes < 0)
            die("a thread rank has lost touch with its process: %s", strerror(errno));
        int descriptor = -1;
        if (message.msg_controllen >= CMSG_LEN(sizeof(int)))
            memcpy(&descriptor, CMSG_DATA(&enclosure.header), sizeof descriptor);
        from->bytes = message.msg_namelen;
        if (bytes == sizeof *datagram && memcmp(datagram->secret, secret, sizeof secret) == 0)
            return descriptor;
        syscall(SYS_close, descriptor);
    }
}

/* With a name that the kernel chooses. */
static int open_socket(void)
{
    int made = (int)syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sa_family_t family = AF_UNIX;
    if (made >= 0 && syscall(SYS_bind, made, &family, sizeof family) != 0) {
        syscall(SYS_close, made);
        return -1;
    }
    return made;
}

static long call(plain_function *function, const long arguments[6])
{
    return function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

static void *answer(void *state)
{
    struct service_request *request = state;
    struct datagram reply = {{secret[0], secret[1]}, request};
    struct address asker = request->asker;
    if (request->kind == REQUEST_CALL) {
        request->result = call(request->function, request->arguments);
        request->error = errno;
    }
    if (request->kind == REQUEST_BORROW && send_datagram(service_socket, &asker, &reply, request->descriptor))
        return NULL;
    if (request->kind == REQUEST_BORROW)
        request->error = errno;
    send_datagram(service_socket, &asker, &reply, -1);
    return NULL;
}

static void *serve(void *first)
{
    ((void (*)(void))first)();
    sem_post(&is_ready);
    for (;;) {
        struct datagram datagram;
        struct address asker;
        int descriptor = receive_datagram(service_socket, &asker, &datagram);
        struct service_request *request = datagram.request;
        request->asker = asker;
        if (request->kind == REQUEST_SHARE)
            request->result = descriptor;
        pthread_t thread;
        if (request->length == CALL_MAY_BLOCK && pthread_create(&thread, NULL, answer, request) == 0)
            pthread_detach(thread);
        else
            answer(request);
    }
    return NULL;
}

void service_start(void (*first)(void))
{
    pthread_t thread;
    secret[0] = random_number();
    secret[1] = random_number();
    sem_init(&is_ready, false, 0);
    service_socket = open_socket();
    service_address.bytes = sizeof service_address.name;
    if (service_socket < 0 ||
        syscall(SYS_getsockname, service_socket, &service_address.name, &service_address.bytes) != 0)
        die("cannot open a socket for the thread ranks: %s", strerror(errno));
    int error = pthread_create(&thread, NULL, serve, (void *)first);
    if (error)
        die("cannot start a thread for the thread ranks: %s; check ulimit -u and -v", strerror(error));
    pthread_setname_np(thread, "weft-service");
    TEMP_FAILURE_RETRY(sem_wait(&is_ready));
}

/* A rank keeps no socket for this, so that its program may close every descriptor that it does not know. */
static long ask(struct service_request *request)
{
    if (is_in_forked_child()) {
        errno = ESRCH;
        return -1;
    }
    int socket = open_socket();
    if (socket < 0)
        return -1;
    struct datagram datagram = {{secret[0], secret[1]}, request};
    struct address answerer;
    request->result = -1;
    request->error = EMFILE; /* why a descriptor would not arrive */
    if (send_datagram(socket, &service_address, &datagram, request->kind == REQUEST_SHARE ? request->descriptor : -1)) {
        int descriptor = receive_datagram(socket, &answerer, &datagram);
        if (request->kind == REQUEST_BORROW)
            request->result = descriptor;
    } else {
        request->error = errno;
    }
    syscall(SYS_close, socket);
    errno = request->error;
    return request->result;
}

long service_call(enum call_length length, plain_function *function, const long arguments[6])
{
    if (!current_rank())
        return call(function, arguments);
    return ask(&(struct service_request){
        .kind = REQUEST_CALL, .length = length, .function = function, .arguments = arguments});
}

int service_share(int own)
{
    return (int)ask(&(struct service_request){.kind = REQUEST_SHARE, .descriptor = own});
}

int service_borrow(int shared)
{
    return (int)ask(&(struct service_request){.kind = REQUEST_BORROW, .descriptor = shared});
}
