#include "guest/boot.h"

#include <errno.h>
#include <net/if.h>
#include <poll.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "jail/netlink.h"

enum {
    LOOPBACK_LINK = 1,
    MODULE_IS_COMPRESSED = 4, // Linux 5.17
};

bool mount_new(const char *type, const char *source, const char *target, unsigned long flags,
               const char *options, Error *error)
{
    return (make_folders(AT_FDCWD, target, 0755) &&
            mount(source, target, type, flags | MS_NOSUID, options) == 0) ||
           fail_errno(error, "cannot mount %s at %s", source, target);
}

// Their names sort in the order of loading.
static bool load_modules(Error *error)
{
    AUTO_STRINGS Strings names = {0};
    list_folder(AT_FDCWD, ".", &names);
    EACH (name, &names) {
        if (!starts_with(*name, MODULE_PREFIX))
            continue;
        AUTO_CLOSE int module = open(*name, OPEN_TO_READ);
        if (syscall(SYS_finit_module, module, "",
                    ends_with(*name, ".ko") ? 0 : MODULE_IS_COMPRESSED) < 0)
            return fail_errno(error, "cannot load %s", *name + strlen(MODULE_PREFIX "00-"));
        unlink(*name);
    }
    return true;
}

static bool route_out(int netlink, int link, const char *own, const char *router)
{
    Address address;
    Route near = {.to.bits = ADDRESS_BITS, .link = link};
    if (!address_parse(own, &address) || !address_parse(router, &near.to.base))
        return false;
    AddressRange all = address_is_ipv4(&address)
                           ? (AddressRange){IPV4(0, 0, 0, 0), IPV4_PREFIX_BITS}
                           : (AddressRange){0};
    return netlink_add_address(netlink, link, &address) && netlink_add_route(netlink, &near) &&
           netlink_add_route(netlink, &(Route){all, link, .via = &near.to.base});
}

static bool raise_network(bool has_card, Error *error)
{
    AUTO_CLOSE int netlink = netlink_open();
    int card = has_card ? (int)if_nametoindex("eth0") : 0;
    if (!netlink_raise(netlink, LOOPBACK_LINK) ||
        (has_card &&
         !(netlink_raise(netlink, card) && route_out(netlink, card, GUEST_ADDRESS, GUEST_ROUTER))))
        return fail_errno(error, "cannot bring up the network");
    if (has_card) // a kernel may lack it
        route_out(netlink, card, GUEST_ADDRESS_6, GUEST_ROUTER_6);
    return true;
}

static int try_link(void)
{
    AUTO_STRINGS Strings names = {0};
    list_folder(AT_FDCWD, "dev", &names);
    EACH (name, &names) {
        AUTO_FREE char *path = format("dev/%s", *name);
        if (starts_with(*name, "vport"))
            return open(path, O_RDWR | O_CLOEXEC);
    }
    return -1;
}

// The port appears, and then connects, in the background. The driver ends a wait that is too long.
static int await_link(void)
{
    struct pollfd link = {-1, POLLOUT, 0};
    while ((link.fd = try_link()) < 0)
        sleep_for(MILLISECOND);
    while (poll(&link, 1, -1) < 0 || link.revents & POLLHUP)
        sleep_for(MILLISECOND);
    return link.fd;
}

int boot(const Blueprint *blueprint, Error *error)
{
    const char *name = blueprint->facts.hostname;
    return mount_new("devtmpfs", "devtmpfs", "dev", 0, NULL, error) &&
                   mount_new("proc", "proc", "proc", 0, NULL, error) && load_modules(error) &&
                   raise_network(blueprint->facts.has_network, error) &&
                   (sethostname(name, strlen(name)) == 0 ||
                    fail_errno(error, "cannot name the machine"))
               ? await_link()
               : -1;
}
