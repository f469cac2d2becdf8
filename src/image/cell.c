#include "image/cell.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "jail/host.h"
#include "jail/landlock.h"
#include "jail/seccomp.h"

#define LONGEST_ANSWER (16 * MIB)
#define MOST_MEMORY (2048 * MIB)

enum {
    CHANNEL_FD = 3,
    INPUT_FD,
    OUTPUT_FD,
    FOLDER_FD,
    FIRST_FREE_FD
};

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};
volatile sig_atomic_t image_interruption;

static void note_interruption(int number)
{
    image_interruption = number;
}

void cells_catch_signals(void)
{
    struct sigaction before;
    for (size_t i = 0; i < COUNT(stopping_signals); i++)
        if (sigaction(stopping_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(stopping_signals[i], &(struct sigaction){.sa_handler = note_interruption},
                      NULL);
    signal(SIGPIPE, SIG_IGN);
}

// Not even the terminal stays.
static bool keep_only_own_fds(const CellPlan *plan, int channel)
{
    int kept[] = {channel, plan->input, plan->output, plan->folder};
    for (size_t i = 0; i < COUNT(kept); i++)
        if (kept[i] >= 0 && (kept[i] = fcntl(kept[i], F_DUPFD, FIRST_FREE_FD)) < 0)
            return false;
    close_range(0, FIRST_FREE_FD - 1, 0);
    for (size_t i = 0; i < COUNT(kept); i++)
        if (kept[i] >= 0 && dup2(kept[i], CHANNEL_FD + (int)i) < 0)
            return false;
    return close_range(FIRST_FREE_FD, ~0U, 0) == 0;
}

// A mount of its own, attached nowhere, so that ".." leads nowhere.
static int cut_out(const char *path, uint64_t attributes)
{
    AUTO_CLOSE int tree = open_tree(AT_FDCWD, path, OPEN_TREE_CLONE | AT_SYMLINK_NOFOLLOW);
    struct mount_attr change = {.attr_set = attributes | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC};
    return tree >= 0 && mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof change) == 0
               ? take_fd(&tree)
               : -1;
}

static int empty_folder(void)
{
    AUTO_CLOSE int system = fsopen("tmpfs", 0);
    return system >= 0 && fsconfig(system, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
               ? fsmount(system, 0, MOUNT_ATTR_RDONLY)
               : -1;
}

static bool become_root(void)
{
    return setresgid(0, 0, 0) == 0 && setresuid(0, 0, 0) == 0;
}

// The store's folders are opened first, while the host's root is still their owner.
static bool take_view(const CellPlan *plan, CellView *view)
{
    if (!plan->target) {
        view->root = !become_root() ? -1 : plan->folder < 0 ? empty_folder() : FOLDER_FD;
        return view->root >= 0;
    }
    close(FOLDER_FD);
    EACH (lower, &plan->lowers)
        if ((*APPEND(&view->lowers) = cut_out(*lower, MOUNT_ATTR_RDONLY)) < 0)
            return false;
    return (view->root = cut_out(plan->target, 0)) >= 0 && become_root();
}

static bool apply_landlock(const CellPlan *plan, const CellView *view, Error *error)
{
    AUTO_STRINGS Strings readable = {0};
    AUTO_STRINGS Strings writable = {0};
    strings_add(plan->target ? &writable : &readable, fd_path(view->root).text);
    EACH (lower, &view->lowers)
        strings_add(&readable, fd_path(*lower).text);
    return landlock_abi() < LANDLOCK_USABLE_ABI || landlock_confine(&readable, &writable, error);
}

static bool give_up_powers(bool writes)
{
    unsigned kept =
        writes ? 1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER | 1U << CAP_FSETID
               : 1U << CAP_DAC_READ_SEARCH;
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {{kept, kept, 0}};
#ifndef __SANITIZE_ADDRESS__ // which reserves terabytes
    setrlimit(RLIMIT_DATA, &(struct rlimit){MOST_MEMORY, MOST_MEMORY});
#endif
    return syscall(SYS_capset, &header, data) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) == 0;
}

// clang-format off
static const unsigned short reading_calls[] = {
    SYS_read, SYS_pread64, SYS_write, SYS_close, SYS_lseek, SYS_fstat, SYS_newfstatat, SYS_statx,
    SYS_readlinkat, SYS_getdents64, SYS_fgetxattr, SYS_flistxattr, SYS_brk, SYS_mmap, SYS_munmap,
    SYS_mremap, SYS_mprotect, SYS_madvise, SYS_futex, SYS_rt_sigprocmask, SYS_rt_sigreturn,
    SYS_sigaltstack, SYS_restart_syscall, SYS_exit, SYS_exit_group, SYS_getpid, SYS_gettid,
    SYS_getrandom, SYS_clock_gettime,
};
static const unsigned short writing_calls[] = {
    SYS_openat, SYS_openat2, SYS_pwrite64, SYS_ftruncate, SYS_copy_file_range, SYS_sendfile,
    SYS_mkdirat, SYS_mknodat, SYS_symlinkat, SYS_linkat, SYS_unlinkat, SYS_renameat2, SYS_fchownat,
    SYS_fchmodat, SYS_utimensat, SYS_fsetxattr,
};
// clang-format on

static void allow_calls(Filter *filter, const unsigned short *calls, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        filter->steps[filter->count++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], 0, 1);
        filter->steps[filter->count++] =
            (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
}

// The general filter, which goes on first, sees to foreign architectures.
static bool install_filter(bool writes, Error *error)
{
    static const struct sock_filter opening_to_read[] = {
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_ACCMODE | O_CREAT | O_TRUNC, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    Filter filter = {{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))}, 1};
    allow_calls(&filter, reading_calls, COUNT(reading_calls));
    allow_calls(&filter, writing_calls, writes ? COUNT(writing_calls) : 0);
    for (size_t i = 0; i < COUNT(opening_to_read); i++)
        filter.steps[filter.count++] = opening_to_read[i];
    return filter_install(&(FilterOptions){0}, NULL, error) &&
           (prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){filter.count, filter.steps}) == 0 ||
            fail_errno(error, "cannot install a system-call filter"));
}

static bool refuse_host(bool as_root, Error *error)
{
    error_set_errno(error, "cannot make the sandbox in which images are read");
    AUTO_FREE char *remedy = namespace_remedy("", as_root);
    return fail_with_remedy(error, "; %s", remedy);
}

// The working folder is the one handle that follows a process into a new mount namespace.
static bool confine(const CellPlan *plan, pid_t parent, CellView *view, Error *error)
{
    bool as_root = geteuid() == 0;
    char mapped;
    if (as_root && setgroups(0, NULL) < 0 && errno != EPERM)
        return fail_errno(error, "cannot drop groups");
    if ((plan->target && fchdir(FOLDER_FD) < 0) ||
        unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC) < 0 ||
        !write_all(CHANNEL_FD, " ", 1) || read(CHANNEL_FD, &mapped, 1) != 1 ||
        !take_view(plan, view))
        return refuse_host(as_root, error);
    if (!apply_landlock(plan, view, error))
        return false;
    if (fchdir(view->root) < 0 || chroot(".") < 0 || !give_up_powers(plan->target) ||
        prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L) < 0 || getppid() != parent)
        return refuse_host(as_root, error);
    return install_filter(plan->target, error);
}

static _Noreturn void live_in_cell(const CellPlan *plan, pid_t parent, int channel)
{
    for (size_t i = 0; i < COUNT(stopping_signals); i++)
        signal(stopping_signals[i], SIG_IGN); // the parent decides
    umask(0);
    if (!keep_only_own_fds(plan, channel))
        _exit(EXIT_FAILURE);
    CellView view = {plan->input < 0 ? -1 : INPUT_FD, plan->output < 0 ? -1 : OUTPUT_FD};
    json_t *answer = json_object();
    Error error;
    if (!confine(plan, parent, &view, &error) || !plan->work(&view, plan->context, answer, &error))
        answer = json_pack("{so}", "error", json_text(error.text));
    close_fd(&view.input);
    close_fd(&view.output);
    char *text = json_dumps(answer, JSON_COMPACT);
    _exit(!text || dprintf(CHANNEL_FD, "%s", text) < 0);
}

static bool map_ids(const IdRange *ids, pid_t process, Error *error)
{
    if (ids)
        return id_range_map(ids, process, error);
    AUTO_FREE char *users = format("/proc/%d/uid_map", process);
    AUTO_FREE char *groups = format("/proc/%d/gid_map", process);
    AUTO_FREE char *line = format("0 0 %d", IMAGE_IDS);
    return (write_setting(AT_FDCWD, users, line) && write_setting(AT_FDCWD, groups, line)) ||
           fail_errno(error, "cannot map the folder's owners");
}

bool cell_start(const CellPlan *plan, Cell *cell, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a channel");
    pid_t parent = getpid();
    *cell = (Cell){fork(), ends[0]};
    if (cell->process == 0)
        live_in_cell(plan, parent, ends[1]);
    close(ends[1]);
    if (cell->process < 0) {
        close_fd(&cell->answer);
        return fail_errno(error, "cannot start a process");
    }
    // A blank says that it awaits its ids. All else is the start of a failure.
    char first = 0;
    if (TEMP_FAILURE_RETRY(recv(cell->answer, &first, 1, MSG_PEEK)) != 1 || first != ' ') {
        json_decref(cell_finish(cell, error));
        return false;
    }
    if (map_ids(plan->ids, cell->process, error) &&
        (send(cell->answer, " ", 1, MSG_NOSIGNAL) == 1 ||
         fail_errno(error, "a sandbox ended early")))
        return true;
    cell_abandon(cell);
    return false;
}

void cell_abandon(Cell *cell)
{
    if (cell->process > 0) {
        kill(cell->process, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(cell->process, NULL, 0));
        close_fd(&cell->answer);
    }
    cell->process = 0;
}

json_t *cell_finish(Cell *cell, Error *error)
{
    AUTO_BUFFER Buffer text = buffer_with_maximum(LONGEST_ANSWER);
    char chunk[8192];
    for (ssize_t length; !image_interruption && !text.overflowed &&
                         (length = read(cell->answer, chunk, sizeof chunk)) > 0;)
        buffer_add(&text, chunk, (size_t)length);
    cell_abandon(cell);
    AUTO_JSON json_t *answer = json_parse_object(buffer_text(&text), text.length);
    if (answer && !json_at(answer, "error"))
        return json_incref(answer);
    AUTO_FREE char *said = text_for_terminal(json_text_at(answer, "error"));
    error_set(error, "%s",
              answer ? said : "its reader crashed or ran out of memory; the image may be damaged");
    return NULL;
}

json_t *cell_run(const CellPlan *plan, Error *error)
{
    Cell cell;
    return cell_start(plan, &cell, error) ? cell_finish(&cell, error) : NULL;
}
