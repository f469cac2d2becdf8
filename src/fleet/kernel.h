// Interpreters that keep their state between cells. Each is one of kernels/, run by the sandbox's
// own Python, Node or bash. kernels/README.md has the protocol.
#pragma once

#include "fleet/cell_output.h"
#include "fleet/process.h"

#define LARGEST_CELL (4 * MIB)

typedef struct Kernel Kernel;
#define AUTO_KERNEL __attribute__((cleanup(kernel_drop)))

// With no language, Python. The usual one of a language is made when it is first asked for.
Kernel *kernel_usual(Box *box, const char *language, Error *error);
Kernel *kernel_create(Box *box, const Asker *asker, const char *language, const char *folder,
                      Error *error);
Kernel *kernel_named(Box *box, const char *id, Error *error);
// Its `id`, `language` and `cwd`.
json_t *kernel_describe(const Kernel *kernel);
json_t *kernels_describe(Box *box);
// Its next cell starts with no state.
void kernel_reset(Kernel *kernel);
void kernel_remove(Box *box, Kernel *kernel);
void kernel_drop(Kernel **kernel);

typedef struct {
    Box *box;
    Kernel *kernel;
    Feed *feed;
    CellOutput output;
    bool has_turn;
    bool is_cut_off;     // its sandbox has gone
    bool has_lost_state; // since it did not heed an interrupt
} Cell;

// Waits for the kernel's turn. `variables` may be NULL. End the cell even if this fails.
bool cell_begin(Cell *cell, Box *box, const Asker *asker, Kernel *kernel, const char *code,
                const json_t *variables, Error *error);
// A line of E2B's interpreter API; at the end, NULL. It fails as asker_wait does.
bool cell_next(Cell *cell, const Asker *asker, int64_t deadline, json_t **message, Error *error);
// Interrupts it if it is still running.
void cell_end(Cell *cell);
