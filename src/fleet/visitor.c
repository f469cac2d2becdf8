#include "fleet/visitor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/variables.h"
#include "fleet/fleet.h"
#include "jail/handover.h"

#define SEALING_TIME (2 * SECOND)

static int store_orders(const Box *box, const Visiting *visiting, Error *error)
{
    __attribute__((cleanup(orders_free)))
    Orders orders = {.settings.is_errand = visiting->is_errand};
    if (visiting->has_terminal)
        orders.settings.terminal =
            (TerminalSettings){{true, true, true}, .controlling = true, .size = visiting->size};
    const char *user = visiting->user && *visiting->user ? visiting->user : box->user;
    strings_add(&orders.folder, "/");
    if (visiting->folder && *visiting->folder)
        strings_add(&orders.folder, visiting->folder);
    if (user)
        strings_add(&orders.user, user);
    EACH (word, &visiting->command)
        strings_add(&orders.command, *word);
    EACH (variable, &box->variables)
        strings_add(&orders.added, *variable);
    EACH (variable, &visiting->variables)
        strings_add(&orders.added, *variable);
    return orders_store(&orders, error);
}

static bool open_streams(Visitor *visitor, const Visiting *visiting, PassedFds *theirs)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    visitor->channel = ends[0];
    theirs->fds[theirs->count++] = ends[1];
    int *ours[] = {&visitor->input, &visitor->outputs[0], &visitor->outputs[1]};
    for (size_t i = 0; !visiting->has_terminal && i < COUNT(ours); i++) {
        if (pipe2(ends, O_CLOEXEC) < 0)
            return false;
        *ours[i] = ends[!i];
        theirs->fds[theirs->count++] = ends[!!i];
        if (!i && !visiting->has_input)
            close_fd(ours[i]);
        else if (fcntl(*ours[i], F_SETFL, O_NONBLOCK) < 0)
            return false;
    }
    return true;
}

// Its record tells why only once it is sealed.
bool visitor_fail_as_cut_short(Box *box, const Asker *asker, Error *error)
{
    AUTO_JSON json_t *status = box_ask(box, asker, json_pack("{ss}", "do", "status"), NULL, error);
    if (status && strcmp(json_text_at(status, "state"), "ending") != 0)
        return refuse(error, STATUS_CONFLICT, "it was killed from within the sandbox");
    for (int64_t deadline = monotonic_now() + SEALING_TIME;
         run_is_live(&box->project->state, box->id.text) && monotonic_now() < deadline;)
        sleep_for(2 * MILLISECOND);
    return box_fail_as_gone(box->project, box->id.text, error);
}

static bool await_start(Visitor *visitor, Box *box, const Asker *asker, const Visiting *visiting,
                        int *cause, Error *error)
{
    Message message;
    __attribute__((cleanup(passed_fds_close))) PassedFds passed = {0};
    if (!asker_wait(asker, &(struct pollfd){visitor->channel, POLLIN, 0}, 1,
                    monotonic_now() + SILENCE_LIMIT, error))
        return false;
    if (!message_receive(visitor->channel, &message, &passed))
        return visitor_fail_as_cut_short(box, asker, error);
    *cause = message.value;
    if (*cause == EAGAIN)
        return refuse(error, STATUS_FULL,
                      "the sandbox has all the processes that its policy allows");
    if (message.kind != MESSAGE_STARTED)
        return refuse(error, STATUS_BAD_REQUEST, "%s", message.text);
    if (*cause)
        return refuse(error, STATUS_BAD_REQUEST, "%.500s: %s", visiting->command.items[0],
                      *cause == ENOENT ? "command not found" : strerror(*cause));
    visitor->pid = (int)message.bytes;
    if (!visiting->has_terminal)
        return true;
    visitor->outputs[0] = passed.count ? passed.fds[--passed.count] : -1;
    visitor->input = fcntl(visitor->outputs[0], F_DUPFD_CLOEXEC, 0);
    return (visitor->input >= 0 && fcntl(visitor->input, F_SETFL, O_NONBLOCK) == 0) ||
           refuse(error, STATUS_FULL, "the sandbox has no terminal to spare");
}

bool visitor_open(Visitor *visitor, Box *box, const Asker *asker, const Visiting *visiting,
                  int *cause, Error *error)
{
    *visitor = (Visitor)NO_VISITOR;
    *cause = 0;
    if (!box_wake(box, asker, error))
        return false;
    __attribute__((cleanup(passed_fds_close)))
    PassedFds theirs = {{store_orders(box, visiting, error)}, 1};
    if (theirs.fds[0] < 0)
        return false;
    if (!open_streams(visitor, visiting, &theirs))
        return fail_errno(error, "the server cannot take on one more command");
    AUTO_JSON json_t *reply = box_ask(box, asker, json_pack("{ss}", "do", "exec"), &theirs, error);
    passed_fds_close(&theirs);
    return reply && await_start(visitor, box, asker, visiting, cause, error);
}

bool visitor_write(int input, const Asker *asker, const void *bytes, size_t length, Error *error)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(input, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return refuse(error, STATUS_CONFLICT, "its input is closed");
        done += written > 0 ? (size_t)written : 0;
        struct pollfd room = {input, POLLOUT, 0};
        if (written < 0 && !asker_wait(asker, &room, 1, monotonic_now() + SILENCE_LIMIT, error))
            return false;
        if (room.revents & POLLHUP)
            return refuse(error, STATUS_CONFLICT, "its input is closed");
    }
    return true;
}

int visitor_status(const Visitor *visitor)
{
    Message message;
    return message_receive(visitor->channel, &message, NULL) && message.kind == MESSAGE_EXITED
               ? message.value
               : -1;
}

void visitor_close(Visitor *visitor)
{
    close_fd(&visitor->channel);
    close_fd(&visitor->input);
    close_fd(&visitor->outputs[0]);
    close_fd(&visitor->outputs[1]);
}
