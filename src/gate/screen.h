// Content on its way through: searched for leaks going out, cleared of secrets coming in.
#pragma once

#include "gate/leak.h"
#include "gate/replace.h"

typedef struct {
    LeakWatch *watch; // owned; NULL for none
    Replacer echoes;
    Buffer held;
    size_t held_back; // of its last bytes
} Screen;

Screen screen_open(void);
// `last` ends a body or a message. Another may follow.
void screen_add(Screen *screen, Bytes piece, bool last);
// What may leave. Take it away with screen_drop.
Bytes screen_released(const Screen *screen);
void screen_drop(Screen *screen, size_t length);
// Why nothing more may leave, or NULL.
const char *screen_verdict(const Screen *screen);
void screen_close(Screen *screen);
