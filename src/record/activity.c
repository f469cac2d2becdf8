#include "record/activity.h"

#include <stdlib.h>
#include <string.h>

#include "record/reader.h"
#include "record/seal.h"

enum {
    MOST_LISTED = 1000,
    MOST_BRANCHES = 2000,
    DEEPEST_BRANCH = 32,
    MOST_PROGRAMS = 1 << 20,
};

typedef struct {
    json_t *node; // the tree owns it
    int depth;
} Branch;

typedef struct {
    json_t *summary;
    json_t *by_seq;
    LIST(Branch) programs; // by number; 0 is the root
    size_t branch_count;
} Activity;

static const char *const lists[][2] = {{"exec", "programs"},     {"refused", "refused"},
                                       {"connect", "connects"},  {"watch", "watched"},
                                       {"flag", "flags"},        {"intervention", "interventions"},
                                       {"question", "questions"}};

// Programs of one name that the same branch started share a branch.
static Branch grow(Activity *activity, Branch parent, const json_t *event)
{
    json_t *children = json_at(parent.node, "children");
    size_t index;
    json_t *child;
    json_array_foreach (children, index, child) {
        if (!json_equal(json_at(child, "name"), json_at(event, "name")))
            continue;
        json_integer_set(json_at(child, "count"), json_number_at(child, "count") + 1);
        return (Branch){child, parent.depth + 1};
    }
    if (activity->branch_count == MOST_BRANCHES || parent.depth == DEEPEST_BRANCH)
        return parent;
    activity->branch_count++;
    child = json_pack("{sO? si sO? s[]}", "name", json_at(event, "name"), "count", 1, "arguments",
                      json_at(event, "arguments"), "children");
    json_array_append_new(children, child);
    return (Branch){child, parent.depth + 1};
}

static void add_program(Activity *activity, const json_t *event)
{
    size_t parent = (size_t)json_number_at(event, "parent");
    size_t number = (size_t)json_number_at(event, "program");
    Branch root = activity->programs.items[0];
    Branch branch =
        grow(activity, parent < activity->programs.count ? activity->programs.items[parent] : root,
             event);
    if (!number || number >= MOST_PROGRAMS)
        return;
    while (activity->programs.count <= number)
        *APPEND(&activity->programs) = root;
    activity->programs.items[number] = branch;
}

static void add_repeats(const Activity *activity, const json_t *event)
{
    size_t index;
    const json_t *pair;
    json_array_foreach (json_at(event, "counts"), index, pair) {
        AUTO_FREE char *seq = format("%lld", json_integer_value(json_array_get(pair, 0)));
        json_object_set(json_object_get(activity->by_seq, seq), "count", json_array_get(pair, 1));
    }
}

static bool take_event(const char *line, size_t length, bool ended, void *context)
{
    Activity *activity = context;
    if (line_has_type(line, length, "open|connection|disconnect|request|sample"))
        return true;
    AUTO_JSON json_t *event = ended ? json_parse_object(line, length) : NULL;
    const char *type = json_text_at(event, "type");
    if (strcmp(type, "exec") == 0)
        add_program(activity, event);
    else if (strcmp(type, "repeats") == 0)
        add_repeats(activity, event);
    for (size_t i = 0; i < COUNT(lists); i++) {
        json_t *list = json_at(activity->summary, lists[i][1]);
        if (strcmp(type, lists[i][0]) != 0 || json_array_size(list) == MOST_LISTED)
            continue;
        AUTO_FREE char *seq = format("%lld", json_integer_value(json_at(event, "seq")));
        json_array_append(list, event);
        json_object_set(activity->by_seq, seq, event);
    }
    return true;
}

void activity_add(int folder, json_t *summary)
{
    AUTO_JSON json_t *root = json_pack("{s[]}", "children");
    AUTO_JSON json_t *by_seq = json_object();
    Activity activity = {summary, by_seq};
    *APPEND(&activity.programs) = (Branch){root};
    for (size_t i = 0; i < COUNT(lists); i++)
        json_object_set_new(summary, lists[i][1], json_array());
    record_each_line(folder, EVENTS_FILE, take_event, &activity, &(Error){0});
    json_object_set(summary, "program_tree", json_at(root, "children"));
    free(activity.programs.items);
}
