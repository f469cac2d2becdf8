// A command that outlives the request that started it. A thread reads its output, and hands that to
// whoever listens. A slow listener holds it up; with none, output is dropped.
#pragma once

#include "fleet/visitor.h"

typedef struct Process Process;
typedef struct Feed Feed;

typedef enum {
    PIECE_STDOUT,
    PIECE_STDERR,
    PIECE_TERMINAL,
    PIECE_END,
} PieceKind;

typedef struct {
    PieceKind kind;
    const char *bytes; // until the next piece is asked for
    size_t length;
} Piece;

typedef struct {
    int status; // a wait status, or -1 if it was cut short
    bool is_late;
} Ending;

#define AUTO_PROCESS __attribute__((cleanup(process_drop)))
#define AUTO_FEED __attribute__((cleanup(feed_close)))

// Yields a feed that misses nothing. It is killed at `deadline`, unless that is 0. One with no
// `description`, which is taken over, is not listed.
Feed *process_start(Box *box, const Asker *asker, const Visiting *visiting, int64_t deadline,
                    json_t *description, int *cause, Error *error);
// By `pid` or `tag`, among those that are listed.
Process *process_find(Box *box, const json_t *selector, Error *error);
// Their descriptions, each with its `pid`.
json_t *processes_describe(Box *box);
Process *process_hold(Process *process);
void process_drop(Process **process);

int process_id(const Process *process);
bool process_has_terminal(const Process *process);
bool process_has_ended(Process *process);
bool process_write(Process *process, const Asker *asker, const void *bytes, size_t length,
                   Error *error);
// A descriptor of the caller's own for its input, or -1.
int process_input(Process *process);
void process_close_input(Process *process);
// To its process group.
void process_signal(Process *process, int number);
void process_resize(Process *process, struct winsize size);

Feed *feed_open(Process *process, Error *error);
Process *feed_process(const Feed *feed);
// Readable when a piece may have come.
int feed_bell(const Feed *feed);
// Whether feed_take has one at hand, for which the bell does not ring.
bool feed_has_more(const Feed *feed);
// False if none has come.
bool feed_take(Feed *feed, Piece *piece);
// Fails as asker_wait does.
bool feed_next(Feed *feed, const Asker *asker, int64_t deadline, Piece *piece, Error *error);
// After PIECE_END.
Ending feed_ending(const Feed *feed);
// As a shell would tell it.
int ending_exit_code(Ending ending);
void feed_close(Feed **feed);
