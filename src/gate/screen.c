#include "gate/screen.h"

Screen screen_open(void)
{
    return (Screen){.held = buffer_with_maximum(64 * MIB)};
}

void screen_add(Screen *screen, Bytes piece, bool last)
{
    replacer_add(&screen->echoes, piece, last, &screen->held);
    if (screen->watch)
        screen->held_back = leak_search_stream(screen->watch, piece, last);
}

Bytes screen_released(const Screen *screen)
{
    size_t length = screen->held.length;
    return (Bytes){buffer_text(&screen->held),
                   length > screen->held_back ? length - screen->held_back : 0};
}

void screen_drop(Screen *screen, size_t length)
{
    if (length == screen->held.length)
        buffer_free(&screen->held);
    else
        buffer_drop_front(&screen->held, length);
}

const char *screen_verdict(const Screen *screen)
{
    return screen->watch ? screen->watch->verdict : NULL;
}

void screen_close(Screen *screen)
{
    leak_watch_free(screen->watch);
    buffer_free(&screen->echoes.tail);
    buffer_free(&screen->held);
    *screen = screen_open();
}
