#include "runtime/proxy.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void proxy_tell(enum proxy_report report)
{
    const char *name = getenv(PROXY_VARIABLE), *space = name ? strchr(name, ' ') : NULL;
    int link = space ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (link < 0)
        return;
    char text[128];
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    snprintf(place.sun_path + 1, sizeof place.sun_path - 1, "%.*s", (int)(space - name), name);
    snprintf(text, sizeof text, "%c%s", report, space + 1);
    sendto(link, text, strlen(text), MSG_NOSIGNAL, (const struct sockaddr *)&place, sizeof place);
    close(link);
}
