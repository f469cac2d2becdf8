#include "init/sockets.h"

#include <sys/socket.h>

#include "base/channel.h"

bool sockets_serve(int plug)
{
    char request;
    if (!channel_receive(plug, &request, sizeof request, NULL))
        return false;
    PassedFds sockets = {0};
    for (int family = AF_INET; sockets.count < 2; family = AF_INET6) {
        int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0)
            break;
        sockets.fds[sockets.count++] = fd;
    }
    bool ok = channel_send(plug, &request, sizeof request, &sockets);
    passed_fds_close(&sockets);
    return ok;
}
