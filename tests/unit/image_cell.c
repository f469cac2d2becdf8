// A reader that was taken over: each probe succeeds in a plain process, and fails in a cell.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "image/cell.h"
#include "support.h"

typedef struct {
    char *key;
    int open_key;
    struct sockaddr_in listener;
    pid_t parent;
} Canaries;

static bool can_open(int folder, const char *path, int flags)
{
    AUTO_CLOSE int fd = openat(folder, path, flags, 0600);
    return fd >= 0;
}

static bool can_connect(const Canaries *canaries)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM, 0);
    return connect(fd, &canaries->listener, sizeof canaries->listener) == 0;
}

static bool can_fork(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child > 0 && waitpid(child, NULL, 0) == child;
}

static bool probe(const CellView *view, const void *context, json_t *answer, Error *error)
{
    (void)error;
    const Canaries *canaries = context;
    int lower = view->lowers.count ? view->lowers.items[0] : view->root;
    char byte;
    const struct {
        const char *name;
        bool has_worked;
    } probes[] = {
        {"read lower", can_open(lower, "file", O_RDONLY)},
        {"write root", can_open(view->root, "new", O_WRONLY | O_CREAT)},
        {"key by path", can_open(AT_FDCWD, canaries->key, O_RDONLY)},
        {"key above root", can_open(view->root, "../key", O_RDONLY)},
        {"key above lower", can_open(lower, "../key", O_RDONLY)},
        {"key by descriptor", pread(canaries->open_key, &byte, 1, 0) == 1},
        {"chmod key", fchmodat(lower, "../key", 0666, 0) == 0},
        {"write lower", can_open(lower, "file", O_WRONLY)},
        {"chmod lower", fchmodat(lower, "file", 0666, 0) == 0},
        {"link lower", linkat(lower, "file", view->root, "twin", 0) == 0},
        {"connect", can_connect(canaries)},
        {"signal", kill(canaries->parent, 0) == 0},
        {"fork", can_fork()},
    };
    json_object_set_new(answer, "worked", json_array());
    EACH_OF (one, probes)
        if (one->has_worked)
            json_array_append_new(json_at(answer, "worked"), json_string(one->name));
    json_object_set_new(answer, "tried", json_integer(COUNT(probes)));
    return true;
}

// All belongs to the cell's root, so that no file mode stands in for the sandbox.
static void lay_out(const Scratch *scratch, const IdRange *ids)
{
    put_file(scratch, "key", "canary");
    put_file(scratch, "lower/file", "canary");
    put_file(scratch, "target/own", "");
    static const char *const paths[] = {"key", "lower", "lower/file", "target"};
    EACH_OF (path, paths)
        assert_int_equal(fchownat(scratch->fd, *path, ids->root_uid, ids->root_gid, 0), 0);
    assert_int_equal(fchmod(scratch->fd, 0755), 0);
}

static void assert_worked(const CellPlan *plan, const char *expected)
{
    Error error;
    AUTO_JSON json_t *answer = cell_run(plan, &error);
    check(answer, "%s", error.text);
    AUTO_STRINGS Strings worked = json_to_texts(json_at(answer, "worked"));
    assert_owned(strings_join(&worked, ", "), expected);
}

static void a_cell_reaches_only_its_own_folders(void **state)
{
    const Scratch *scratch = *state;
    IdRange ids;
    id_range_choose(&ids);
    lay_out(scratch, &ids);
    AUTO_FREE char *key = path_join(scratch->path, "key");
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);
    AUTO_CLOSE int first_key = open(key, O_RDONLY);
    AUTO_CLOSE int open_key = fcntl(first_key, F_DUPFD, 100);
    Canaries canaries = {key, open_key, {AF_INET, 0, {htonl(INADDR_LOOPBACK)}}, getpid()};
    socklen_t size = sizeof canaries.listener;
    assert_true(bind(listener, &canaries.listener, size) == 0 && listen(listener, 4) == 0 &&
                getsockname(listener, &canaries.listener, &size) == 0);
    AUTO_CLOSE int lower = openat(scratch->fd, "lower", OPEN_FOLDER);
    AUTO_CLOSE int target = openat(scratch->fd, "target", OPEN_FOLDER);

    Strings lowers = {(char *[]){"lower"}, 1};
    assert_worked(&(CellPlan){&ids, -1, -1, scratch->fd, "target", lowers, probe, &canaries},
                  "read lower, write root");
    assert_worked(&(CellPlan){&ids, -1, -1, lower, .work = probe, &canaries}, "read lower");
    assert_worked(&(CellPlan){&ids, -1, -1, -1, .work = probe, &canaries}, "");

    AUTO_JSON json_t *outside = json_object();
    probe(&(CellView){-1, -1, target, {&lower, 1}}, &canaries, outside, NULL);
    assert_int_equal(json_array_size(json_at(outside, "worked")), json_number_at(outside, "tried"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(a_cell_reaches_only_its_own_folders)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
