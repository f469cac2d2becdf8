// Allocation, growable arrays and scope-bound cleanup.
// Running out of heap aborts: every outside input is capped, and a dead supervisor is safe.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define AUTO_CLOSE __attribute__((cleanup(close_fd)))
#define AUTO_STRINGS __attribute__((cleanup(strings_free)))

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }
// Appends a zeroed item and yields its address, which holds until the next append.
#define APPEND(list)                                                                               \
    ((list)->items =                                                                               \
         grow_by_one((list)->items, (list)->count, sizeof(__typeof__(*(list)->items))),            \
     &(list)->items[(list)->count++])
#define EACH(item, list)                                                                           \
    for (__typeof__((list)->items + 0) item = (list)->items;                                       \
         item && item < (list)->items + (list)->count; item++)
#define SORT(list, compare) sort_items((list)->items, (list)->count, sizeof *(list)->items, compare)

typedef LIST(char *) Strings;

void *allocate(size_t size) __attribute__((returns_nonnull));
void *reallocate(void *old, size_t size) __attribute__((returns_nonnull));
void *grow_by_one(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
// For those values, or for structs that start with one.
int compare_doubles(const void *left, const void *right);
int compare_uint64s(const void *left, const void *right);
char *copy_text(const char *text) __attribute__((returns_nonnull));
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
// Frees what *slot held and puts the owned `text` there.
void replace_text(char **slot, char *text);

// Unmaps the program's code, most of which only start-up needs. What is used again comes back from
// the page cache.
void release_code_pages(void);

// These two leave errno alone, so that a cleanup never hides the failure before it.
void free_pointer(void *pointer_to_pointer);
void close_fd(int *fd);
int take_fd(int *fd);

void strings_add(Strings *list, const char *text);
void strings_take(Strings *list, char *text);
bool strings_has(const Strings *list, const char *text);
void strings_sort(Strings *list);
bool sorted_strings_have(const Strings *list, const char *text);
// Parts between any of `separators`; empty parts are dropped.
Strings strings_split(const char *text, const char *separators);
char *strings_join(const Strings *list, const char *separator);
void strings_free(Strings *list);
