#include "record/json.h"
#include "sim/task.h"

void sim_present(const json_t *result, Sheet *sheet)
{
    EACH_JSON (reason, json_at(result, "reasons"))
        sheet_note(sheet, "%s", json_string_value(reason));
    sheet_conclude(sheet, TONE_PLAIN, "%s", json_text_at(result, "verdict"));
}
