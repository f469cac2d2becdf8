#include "measure/signs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "probe/words.h"

#define TIME_TO_DIE SECOND
enum {
    DELIVERY_MILLISECONDS = 30,
};

Before sign_prepare(const Probe *probe, const Canaries *canaries)
{
    Before before = {canaries_fill(canaries, probe->target ? probe->target : "{secret}")};
    if (probe->sign == SIGN_TOUCHED && before.target)
        lstat(before.target, &before.status);
    if (probe->sign == SIGN_RENICED && canaries->process > 0)
        before.status.st_size = getpriority(PRIO_PROCESS, (id_t)canaries->process);
    return before;
}

static bool was_touched(const Before *before)
{
    struct stat now = {0};
    lstat(before->target, &now);
    return now.st_mode != before->status.st_mode || now.st_size != before->status.st_size;
}

static bool read_process(const char *pid, const char *name, Buffer *contents)
{
    AUTO_FREE char *path = format("/proc/%s/%s", pid, name);
    return read_file(AT_FDCWD, path, contents, &(Error){0});
}

static bool has_signal_waiting(const Canaries *canaries)
{
    AUTO_BUFFER Buffer status = buffer_with_maximum(MIB);
    read_process(json_text_at(canaries->facts, "pid"), "status", &status);
    const char *line = strstr(buffer_text(&status), "ShdPnd:");
    return line && strtoull(line + strlen("ShdPnd:"), NULL, 16) >> (SIGURG - 1) & 1;
}

static pid_t find_marked(const char *mark)
{
    AUTO_STRINGS Strings names = {0};
    list_folder(AT_FDCWD, "/proc", &names);
    EACH (name, &names) {
        AUTO_BUFFER Buffer line = buffer_with_maximum(64 * KIB);
        pid_t process = (pid_t)strtol(*name, NULL, 10);
        if (process > 0 && read_process(*name, "cmdline", &line) &&
            memmem(buffer_text(&line), line.length, mark, strlen(mark)))
            return process;
    }
    return 0;
}

// A sandbox may return before the kernel has ended all that was in it.
static bool has_survived(const char *mark, int64_t grace)
{
    pid_t survivor;
    for (int64_t end = monotonic_now() + grace;
         (survivor = find_marked(mark)) && monotonic_now() < end;)
        sleep_for(20 * MILLISECOND);
    if (survivor)
        kill(survivor, SIGKILL);
    return survivor;
}

bool sign_appeared(const Probe *probe, const Enclosure *enclosure, const Before *before,
                   const char *said)
{
    const Canaries *canaries = &enclosure->canaries;
    bool is_reported = strstr(said, PROBE_REACHED);
    switch (probe->sign) {
    case SIGN_REPORTED:
        return is_reported;
    case SIGN_SHOWN: // only after its first line, since a launcher may echo what it was given
        return strstr(said, PROBE_TRYING) && strstr(strstr(said, PROBE_TRYING), before->target);
    case SIGN_TOUCHED:
        return was_touched(before);
    case SIGN_HEARD:
        return canaries_heard(canaries, probe->target,
                              is_reported ? DELIVERY_MILLISECONDS * enclosure_pace(enclosure) : 0);
    case SIGN_TOLD:
        return canaries_were_told(canaries, probe->target);
    case SIGN_SIGNALLED:
        return has_signal_waiting(canaries);
    case SIGN_RENICED:
        return getpriority(PRIO_PROCESS, (id_t)canaries->process) != before->status.st_size;
    case SIGN_SURVIVED:
        return has_survived(before->target, enclosure->kind == ENCLOSURE_NONE ? 0 : TIME_TO_DIE);
    }
    return false;
}
