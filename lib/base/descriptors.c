#include "base/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

static int reserved; /* a bit for each */

void standard_descriptors_reserve(void)
{
    int filler = open("/", O_PATH | O_CLOEXEC);
    while (filler >= 0 && filler <= STDERR_FILENO) {
        reserved |= 1 << filler;
        filler = open("/", O_PATH | O_CLOEXEC);
    }
    if (filler >= 0)
        close(filler);
}

void standard_descriptors_release(void)
{
    for (int number = 0; number <= STDERR_FILENO; number++)
        if ((reserved >> number & 1) && (fcntl(number, F_GETFL) & O_PATH)) /* unless the program has replaced it */
            close(number);
    reserved = 0;
}

int descriptor_raise(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int raised = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return raised;
}
