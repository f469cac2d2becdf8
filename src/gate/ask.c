#include "gate/ask.h"

#include <inttypes.h>
#include <string.h>

#include "gate/connection.h"
#include "jail/network.h"

enum {
    MOST_OPEN = 16,
    MOST_WAITING = 32, // connections, for each question
};

typedef struct {
    Host host;
    bool is_open;
    GateAnswer answer;
    LIST(int) waiting;
} Question;

static LIST(Question) questions;
static size_t open_count;

bool ask_covers(const Host *host)
{
    if (!gate.network->ask || host_is_local(host) || gate.is_finishing)
        return false;
    return !host->is_address || (address_scope(&host->address) != SCOPE_METADATA &&
                                 !range_holds(&stand_in_addresses, &host->address));
}

static void turn_away(int fd, const Host *host, const char *reason)
{
    AUTO_FREE char *remedy = format("--allow %s", host_text(host).text);
    report_denial(&(Denial){"unapproved", host, reason, remedy});
    close_abruptly(fd);
}

static void settle(int fd, const Question *question)
{
    if (!question->answer.allows) {
        turn_away(fd, &question->host, "it was not approved");
        return;
    }
    Connection *connection = connection_open(fd, &question->host, false);
    if (connection)
        connection_advance(connection);
}

static Question *standing_for(const Host *host)
{
    EACH (question, &questions)
        if ((question->is_open || question->answer.is_for_run) &&
            host_agrees(host, &question->host))
            return question;
    if (open_count == MOST_OPEN || questions.count == GATE_MOST_QUESTIONS)
        return NULL;
    Question *question = APPEND(&questions);
    *question = (Question){*host, true};
    open_count++;
    AUTO_FREE char *text = format("%zu %s", questions.count, host_text(host).text);
    report_packet(GATE_QUESTION, text, strlen(text));
    return question;
}

void ask_about(int fd, const Host *host)
{
    Question *question = standing_for(host);
    if (!question || question->waiting.count == MOST_WAITING)
        turn_away(fd, host, "too much has been asked already");
    else if (question->is_open)
        *APPEND(&question->waiting) = fd;
    else
        settle(fd, question);
}

void ask_take_answer(const GateAnswer *answer)
{
    size_t index = (size_t)answer->question - 1;
    if (index >= questions.count || !questions.items[index].is_open)
        return;
    Question *question = &questions.items[index];
    question->is_open = false;
    question->answer = *answer;
    open_count--;
    EACH (fd, &question->waiting)
        settle(*fd, question);
    question->waiting.count = 0;
}

void ask_give_up(void)
{
    for (size_t i = 0; i < questions.count; i++)
        ask_take_answer(&(GateAnswer){.question = (int64_t)i + 1});
}
