/* A port's name holds the addresses at which it listens, and a secret without which nobody gets in:
 *
 *     weft://192.0.2.7,198.51.100.7:40123/5f0c... */
#pragma once

#include "base/abi.h"

#include <netinet/in.h>

enum { SECRET_LENGTH = 32, MOST_PORT_ADDRESSES = 8, PORT_PLACE_BYTES = MOST_PORT_ADDRESSES * INET_ADDRSTRLEN + 8 };

struct port_name {
    struct in_addr addresses[MOST_PORT_ADDRESSES];
    int address_count;
    uint16_t number;
    char secret[SECRET_LENGTH + 1];
};

enum port_reach { PORT_FOR_THIS_HOST, PORT_FOR_ANY_HOST };

/* A name with a new secret, and no number yet. */
struct port_name port_name_create(enum port_reach reach);

int port_name_parse(const char *text, struct port_name *name);
void port_name_format(const struct port_name *name, char text[MPI_MAX_PORT_NAME]);

/* The addresses and the number, for messages. Returns `text`. */
const char *port_name_place(const struct port_name *name, char text[PORT_PLACE_BYTES]);
