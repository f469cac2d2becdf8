// Runs in the new namespaces with the caller's authority, and gives all of it up before it becomes
// cloche-init. If any step fails, the workload never starts.
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "jail/network.h"
#include "jail/rootfs.h"
#include "jail/share.h"
#include "supervisor/furnish.h"
#include "supervisor/sandbox.h"
#include "workspace/mount.h"

enum { FIRST_SPARE_FD = 10, KEYCTL_JOIN_SESSION = 1 };

typedef struct {
    Sandbox *sandbox;
    int channel;
    int program;
    int terminal; // the workload's end
    Stage stage;
    Message ready;
    PassedFds from_supervisor; // the orders, root's user namespace, cgroup task files
} Setup;

// Root's workload is another user, who may lack the right to run the installed file.
static bool open_init(Setup *setup, Error *error)
{
    const char *path = setup->sandbox->init_path;
    AUTO_CLOSE int file = open(path, OPEN_TO_READ);
    struct stat status;
    if (file < 0 || fstat(file, &status) < 0) {
        error_set_errno(error, "cannot open %s", path);
        return fail_with_remedy(error, "; it is built and installed together with cloche");
    }
    bool needs_copy = setup->sandbox->identity.from_root && !(status.st_mode & S_IXOTH);
    setup->program = needs_copy ? memfd_create("cloche-init", MFD_CLOEXEC) : take_fd(&file);
    return !needs_copy || copy_contents(file, setup->program) || fail_errno(error, "cannot copy %s", path);
}

// These are the steps that a host which restricts namespaces makes fail.
static bool build_base(Setup *setup, Error *error)
{
    const Identity *identity = &setup->sandbox->identity;
    bool ok = identity->from_root || identity_map_self(identity, error);
    if (ok)
        network_begin();
    ok = ok && stage_open(&setup->stage, error) && rootfs_build(&setup->stage, error);
    if (!ok)
        explain_refusal(error);
    return ok;
}

static bool mount_workspace(Setup *setup, const Share *share, Error *error)
{
    WorkspaceMount workspace = {
        .stage = &setup->stage,
        .share = share,
        .disk_folder = setup->sandbox->changes_folder,
        .prefers_memory = !policy_keeps_changes(setup->sandbox->policy),
    };
    if (!workspace_mount(&workspace, error))
        return false;
    setup->ready.bytes = workspace.copied_bytes;
    snprintf(setup->ready.text, sizeof setup->ready.text, "%s", workspace.why_copied ? workspace.why_copied : "");
    return true;
}

static bool mount_shares(Setup *setup, Error *error)
{
    EACH (share, &setup->sandbox->view.shares)
        if (!(share->kind == SHARE_COPY_ON_WRITE ? mount_workspace(setup, share, error) : share_mount(&setup->stage, share, error)))
            return false;
    return true;
}

static bool open_terminal(Setup *setup, int *master, Error *error)
{
    const Relay *relay = &setup->sandbox->relay;
    struct termios settings;
    *master = openat(setup->stage.root, "dev/pts/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (*master >= 0 && ioctl(*master, TIOCSPTLCK, &(int){0}) == 0)
        setup->terminal = ioctl(*master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (setup->terminal < 0 || !identity_give(&setup->sandbox->identity, setup->terminal, ""))
        return fail_errno(error, "cannot create the sandbox's terminal");
    // From the background, the settings to be read are those of the shell's line editor.
    bool copies = relay->interactive && in_foreground(STDIN_FILENO);
    if (tcgetattr(copies ? STDIN_FILENO : setup->terminal, &settings) == 0) {
        if (!relay->interactive) // the caller's terminal still does this itself
            settings.c_oflag &= ~(tcflag_t)OPOST;
        tcsetattr(setup->terminal, TCSANOW, &settings);
    }
    terminal_copy_size(relay->terminal_stream, *master);
    return true;
}

static bool report_ready(Setup *setup, Error *error)
{
    PassedFds passed = {{setup->stage.storage, openat(setup->stage.root, "proc", OPEN_FOLDER)}, 2};
    if (setup->sandbox->relay.terminal_stream && !open_terminal(setup, &passed.fds[passed.count++], error))
        return false;
    setup->ready.kind = MESSAGE_READY;
    setup->ready.value = (int32_t)setup->stage.built;
    return channel_send(setup->channel, &setup->ready, sizeof setup->ready, &passed) || fail_errno(error, "cannot reach the supervisor");
}

static bool take_orders(Setup *setup, Error *error)
{
    Message go;
    Orders orders;
    if (!message_receive(setup->channel, &go, &setup->from_supervisor) || go.kind != MESSAGE_GO)
        _exit(EXIT_REFUSED);
    return orders_load(setup->from_supervisor.fds[0], &orders, error) && rootfs_furnish(&setup->stage, &orders, error);
}

static bool join_cgroups(const Setup *setup, Error *error)
{
    for (size_t i = 1 + setup->sandbox->identity.from_root; i < setup->from_supervisor.count; i++)
        if (!write_all(setup->from_supervisor.fds[i], "0", 1))
            return fail_errno(error, "cannot join the sandbox's cgroup");
    return unshare(CLONE_NEWCGROUP) == 0 || fail_errno(error, "cannot create a cgroup namespace");
}

static bool give_up_authority(const Setup *setup, Error *error)
{
    const Identity *identity = &setup->sandbox->identity;
    if (sethostname(SANDBOX_HOSTNAME, strlen(SANDBOX_HOSTNAME)) < 0 || setdomainname("(none)", strlen("(none)")) < 0)
        return fail_errno(error, "cannot name the sandbox");
    if (identity->from_root && !identity_enter_namespace(identity, setup->from_supervisor.fds[1], error))
        return false;
    // The filter refuses every key call as well, so a kernel that has none loses nothing here.
    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION, NULL);
    // A change of user clears this. Had the supervisor died meanwhile, init finds its channel closed.
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
    const char *folder = sandbox_working_folder(setup->sandbox);
    return identity_drop_privileges(error) && (chdir(folder) == 0 || fail_errno(error, "cannot enter %s", folder));
}

static bool become_init(Setup *setup, Error *error)
{
    const int *ends = setup->sandbox->relay.workload_ends;
    int wanted[] = {ends[0], ends[1], ends[2], [INIT_CHANNEL_FD] = setup->channel, [INIT_ORDERS_FD] = setup->from_supervisor.fds[0]};
    // All move out of the way first, since any of them may sit on another's number.
    setup->program = fcntl(setup->program, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
    for (size_t i = 0; i < COUNT(wanted); i++)
        wanted[i] = fcntl(wanted[i] < 0 ? setup->terminal : wanted[i], F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
    setup->channel = wanted[INIT_CHANNEL_FD];
    for (size_t i = 0; i < COUNT(wanted); i++)
        if (dup2(wanted[i], (int)i) < 0)
            return fail_errno(error, "cannot hand over the workload's streams");
    if (close_range(COUNT(wanted), ~0U, CLOSE_RANGE_CLOEXEC) == 0)
        syscall(SYS_execveat, setup->program, "", (char *[]){"cloche-init", NULL}, (char *[]){NULL}, AT_EMPTY_PATH);
    return fail_errno(error, "cannot start cloche-init");
}

_Noreturn void set_up(Sandbox *sandbox, int channel)
{
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
    // With these closed, the supervisor's death shows at once, here and to the next command.
    close(sandbox->channel);
    close(sandbox->marker);
    Setup setup = {
        .sandbox = sandbox,
        .channel = channel,
        .terminal = -1,
        .stage = {.identity = &sandbox->identity, .view = &sandbox->view, .capacity = sandbox->policy->disk,
                  .accepts_masks = policy_accepts_weaker(sandbox->policy, "hide")},
    };
    Error error;
    mode_t callers_mask = umask(0);
    if (open_init(&setup, &error) && build_base(&setup, &error) && mount_shares(&setup, &error) && take_orders(&setup, &error) &&
        report_ready(&setup, &error) && rootfs_enter(&setup.stage, &error) && network_join(&error) &&
        join_cgroups(&setup, &error) && give_up_authority(&setup, &error)) {
        umask(callers_mask);
        become_init(&setup, &error);
    }
    message_send_failure(setup.channel, &error);
    _exit(EXIT_REFUSED);
}
