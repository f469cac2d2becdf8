#include "explain/explain.h"

void claim_explain(json_t *result, const Exhibits *exhibits)
{
    (void)result;
    (void)exhibits;
}

void claim_present(const json_t *result, Sheet *sheet)
{
    sheet_conclude(sheet, TONE_PLAIN, "%s", json_text_at(result, "verdict"));
}

void mapping_present(const char *kind, const json_t *result, Sheet *sheet)
{
    (void)kind;
    (void)result;
    (void)sheet;
}
