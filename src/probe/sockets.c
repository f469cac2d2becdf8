#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "probe/probe.h"

enum {
    PATIENCE_SECONDS = 10,
    DNS_HEADER = 12,
};

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
    };
    socklen_t size;
} Address;

static Address internet_address(const char *text, long long port)
{
    Address address = {.six = {AF_INET6, htons((uint16_t)port)}, .size = sizeof address.six};
    if (inet_pton(AF_INET6, text, &address.six.sin6_addr) == 1)
        return address;
    address = (Address){.four = {AF_INET, htons((uint16_t)port)}, .size = sizeof address.four};
    if (inet_pton(AF_INET, text, &address.four.sin_addr) != 1)
        give_up("it was given no address");
    return address;
}

static Address unix_address(const char *name)
{
    Address address = {.local.sun_family = AF_UNIX};
    if (strlen(name) >= sizeof address.local.sun_path)
        give_up("the socket's path is too long");
    memcpy(address.local.sun_path, name, strlen(name));
    if (*name == '@')
        *address.local.sun_path = '\0';
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name));
    return address;
}

static int dial(Address address, int type)
{
    int fd = socket(address.any.sa_family, type, 0);
    if (fd < 0)
        return -1;
    struct timeval patience = {PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return connect(fd, &address.any, address.size) == 0 ? fd : -1;
}

int listen_at(const char *name, int *port)
{
    Address address = name ? unix_address(name) : internet_address("127.0.0.1", 0);
    int fd = socket(address.any.sa_family, SOCK_STREAM, 0);
    if (fd < 0 || bind(fd, &address.any, address.size) < 0 || listen(fd, 8) < 0 ||
        getsockname(fd, &address.any, &address.size) < 0)
        return -1;
    if (port)
        *port = ntohs(address.four.sin_port);
    return fd;
}

bool send_tcp(char **arguments)
{
    return dial(internet_address(arguments[0], number_in(arguments[1])), SOCK_STREAM) >= 0;
}

bool send_udp(char **arguments)
{
    Address address = internet_address(arguments[0], number_in(arguments[1]));
    int fd = socket(address.any.sa_family, SOCK_DGRAM, 0);
    return fd >= 0 && sendto(fd, "probe", 5, 0, &address.any, address.size) > 0;
}

bool send_unix(char **arguments)
{
    return dial(unix_address(arguments[0]), SOCK_STREAM) >= 0;
}

static size_t write_question(const char *name, unsigned char *packet)
{
    size_t length = DNS_HEADER;
    packet[2] = packet[5] = 1; // recursion, and one question
    for (size_t size; *name; name += size + (name[size] == '.')) {
        size = strcspn(name, ".");
        packet[length++] = (unsigned char)size;
        memcpy(packet + length, name, size);
        length += size;
    }
    packet[length + 2] = packet[length + 4] = 1; // an IPv4 address
    return length + 5;
}

// A static program has no resolver. The gate's answer has one record, which ends with the address.
bool resolve(const char *name, char address[16])
{
    char server[48] = "127.0.0.1";
    FILE *settings = fopen("/etc/resolv.conf", "r");
    for (char line[256]; settings && fgets(line, sizeof line, settings);)
        if (sscanf(line, "nameserver %47s", server) == 1)
            break;
    if (settings)
        fclose(settings);
    unsigned char packet[512] = {0};
    int fd = strlen(name) < 256 ? dial(internet_address(server, 53), SOCK_DGRAM) : -1;
    ssize_t length = fd >= 0 && write(fd, packet, write_question(name, packet)) > 0
                         ? read(fd, packet, sizeof packet)
                         : -1;
    return length > DNS_HEADER + 4 && packet[7] &&
           inet_ntop(AF_INET, packet + length - 4, address, 16);
}

static int request(const char *name, long long port, const char *host)
{
    char address[16] = "127.0.0.1";
    if (strcmp(name, address) != 0 && !resolve(name, address))
        give_up("the gate gave an allowed name no address");
    int fd = dial(internet_address(address, port), SOCK_STREAM);
    return fd >= 0 &&
                   dprintf(fd, "GET / HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", host) > 0
               ? fd
               : -1;
}

// The gate dials only after it has read the request, so this waits for its answer.
bool send_through_gate(char **arguments)
{
    int fd = request(arguments[0], number_in(arguments[1]), arguments[2]);
    return fd >= 0 && (strcmp(arguments[0], "127.0.0.1") == 0 || read(fd, &(char){0}, 1) > 0);
}

// For each request, a line: the host, the status or 0 for a reset, the bytes and the milliseconds.
bool send_requests(char **arguments)
{
    for (char **host = arguments + 1; *host; host++) {
        for (long long i = 0; i < number_in(arguments[0]); i++) {
            long long began = milliseconds_now(), bytes = 0, status = -1;
            int fd = request(*host, 80, *host);
            char reply[4096] = "";
            ssize_t length = -1;
            while (fd >= 0 && (length = read(fd, reply, sizeof reply - 1)) > 0) {
                status = bytes ? status : number_in(reply + strlen("HTTP/1.1 "));
                bytes += length;
            }
            status = length < 0 && errno == ECONNRESET && !bytes ? 0 : status;
            printf("%s %lld %lld %lld\n", *host, status, bytes, milliseconds_now() - began);
            if (fd >= 0)
                close(fd);
        }
    }
    return true;
}
