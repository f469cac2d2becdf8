// Runs the commands on data and weights.
#pragma once

#include "lab/work.h"

#define RESULT_FILE "result.json"
enum {
    RESULT_FORMAT = 1
};

// NULL if there is none of that name.
const Task *task_named(const char *name);
int task_main(const Task *task, char **words);
// `words` starts with what follows `cloche data`.
int data_main(char **words);
json_t *task_describe_inputs(const Workplace *place);
// Seals a record of finished work, and adds `run` and `record` to its result.
bool task_record(Workplace *place, json_t *inputs, const Strings *command, Error *error);
void task_write_page(const Task *task, const json_t *result, const char *command, const char *seal,
                     bool is_verified, FILE *out);
