#include "sim/twin/drive.h"

enum {
    VALUES_AHEAD = 8192,
    LINES_AHEAD = 64,
};

static bool may_go_on(Rig *rig, Error *error)
{
    if (!rig->desk->board->is_stopping)
        return true;
    plant_close(&rig->plant);
    error_set(error, "a person stopped it");
    error->code = PERSON_STOPPED;
    return false;
}

bool drive_begin(Rig *rig, const double *parameters, int64_t steps, double *outputs, Error *error)
{
    return may_go_on(rig, error) && plant_reset(&rig->plant, parameters, 0, steps, outputs, error);
}

bool drive_take(Rig *rig, double *outputs, bool is_last, Error *error)
{
    bool is_done = false;
    if (!plant_take(&rig->plant, outputs, &is_done, error))
        return false;
    if (!is_done || is_last)
        return true;
    plant_close(&rig->plant);
    return fail(error, "at %.9g s the plant said that it was done, and the trace goes on",
                time_of_step(rig->scenario, rig->plant.answers - 1));
}

bool drive(Rig *rig, const Recording *recording, size_t rows, const double *parameters,
           OutputSeer *see, void *context, Error *error)
{
    double outputs[MOST_PLANT_SIGNALS];
    size_t ahead = rig->plant.is_binary ? VALUES_AHEAD / (recording->width + 2) + 1 : LINES_AHEAD;
    if (!drive_begin(rig, parameters, (int64_t)rows, outputs, error))
        return false;
    see(0, outputs, context);
    for (size_t row = 1, pushed = 0; row < rows; row++) {
        if (row > pushed) {
            if (!may_go_on(rig, error))
                return false;
            for (; pushed + 1 < rows && pushed + 1 < row + ahead; pushed++)
                plant_push(&rig->plant, time_of_step(rig->scenario, (int64_t)pushed),
                           recording_row(recording, pushed));
        }
        if (!drive_take(rig, outputs, row + 1 == rows, error))
            return false;
        see(row, outputs, context);
    }
    return true;
}
