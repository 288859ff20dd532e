#include "dynamic/port_name.h"

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_named_for_ucx(const struct ifaddrs *device)
{
    const char *list = getenv("UCX_NET_DEVICES");
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length == strlen(device->ifa_name) && strncmp(list, device->ifa_name, length) == 0)
            return true;
        list += length;
        list += strspn(list, ",");
    }
    return false;
}

static bool leads_outside(const struct ifaddrs *device)
{
    return !(device->ifa_flags & IFF_LOOPBACK);
}

static void add_address(struct port_name *name, struct in_addr address)
{
    for (int i = 0; i < name->address_count; i++)
        if (name->addresses[i].s_addr == address.s_addr)
            return;
    if (name->address_count < MOST_PORT_ADDRESSES)
        name->addresses[name->address_count++] = address;
}

static void add_devices(struct port_name *name, bool (*is_wanted)(const struct ifaddrs *device))
{
    struct ifaddrs *devices;
    if (getifaddrs(&devices) != 0)
        return;
    for (const struct ifaddrs *device = devices; device; device = device->ifa_next)
        if (device->ifa_addr && device->ifa_addr->sa_family == AF_INET && (device->ifa_flags & IFF_RUNNING) &&
            is_wanted(device))
            add_address(name, ((const struct sockaddr_in *)(const void *)device->ifa_addr)->sin_addr);
    freeifaddrs(devices);
}

struct port_name port_name_create(enum port_reach reach)
{
    struct port_name name = {.address_count = 0};
    if (reach == PORT_FOR_ANY_HOST) {
        add_devices(&name, is_named_for_ucx);
        if (name.address_count == 0)
            add_devices(&name, leads_outside);
    }
    if (name.address_count == 0)
        add_address(&name, (struct in_addr){htonl(INADDR_LOOPBACK)});
    snprintf(name.secret, sizeof name.secret, "%016" PRIx64 "%016" PRIx64, random_number(), random_number());
    return name;
}

static bool parse_addresses(char *list, struct port_name *name)
{
    name->address_count = 0;
    while (list) {
        if (name->address_count == MOST_PORT_ADDRESSES ||
            inet_pton(AF_INET, strsep(&list, ","), &name->addresses[name->address_count]) != 1)
            return false;
        name->address_count++;
    }
    return true;
}

int port_name_parse(const char *text, struct port_name *name)
{
    if (!text)
        return fail(MPI_ERR_PORT, "the port's name is NULL");
    char addresses[MOST_PORT_ADDRESSES * INET_ADDRSTRLEN] = "";
    char digits[sizeof "65535"] = "";
    int end = 0;
    static_assert(sizeof addresses == 128 && SECRET_LENGTH == 32, "the widths in the format");
    sscanf(text, " weft://%127[0-9.,]:%5[0-9]/%32[0-9a-f] %n", addresses, digits, name->secret, &end);
    long number = strtol(digits, NULL, 10);
    if (end == 0 || text[end] || strlen(name->secret) != SECRET_LENGTH || number < 1 || number > UINT16_MAX ||
        !parse_addresses(addresses, name))
        return fail(MPI_ERR_PORT, "\"%.200s\" is not a name that MPI_Open_port gives", text);
    name->number = (uint16_t)number;
    return MPI_SUCCESS;
}

const char *port_name_place(const struct port_name *name, char text[PORT_PLACE_BYTES])
{
    char word[INET_ADDRSTRLEN];
    *text = '\0';
    for (int i = 0; i < name->address_count; i++)
        text_append(text, PORT_PLACE_BYTES, ",", inet_ntop(AF_INET, &name->addresses[i], word, sizeof word));
    snprintf(word, sizeof word, "%u", name->number);
    text_append(text, PORT_PLACE_BYTES, ":", word);
    return text;
}

void port_name_format(const struct port_name *name, char text[MPI_MAX_PORT_NAME])
{
    char place[PORT_PLACE_BYTES];
    snprintf(text, MPI_MAX_PORT_NAME, "weft://%s/%s", port_name_place(name, place), name->secret);
}
