// The code interpreter. A caller that hangs up interrupts its cell.
#include "e2b/e2b.h"
#include "fleet/kernel.h"
#include "team/audit.h"

static void end_cell(void *cell)
{
    cell_end(cell);
}

// In ASCII, since Python's SDK would end a line at U+2028 too; and with every digit of a number.
static void add_line(Buffer *out, const json_t *message)
{
    AUTO_FREE char *line = json_dumps(message, JSON_COMPACT | JSON_ENSURE_ASCII);
    buffer_add_text(out, line ? line : "{}");
    buffer_add_text(out, "\n");
}

// The SDKs take a cut connection, and only that, as a reason to ask whether the sandbox lives.
static StreamStep follow(Request *request, Buffer *out)
{
    Cell *cell = request->state;
    AUTO_JSON json_t *message = NULL;
    if (!cell_next(cell, &request->asker, 0, &message, &(Error){0}) || cell->is_cut_off)
        return STREAM_BROKEN;
    if (message)
        add_line(out, message);
    else
        cell_end(cell);
    return message ? STREAM_MORE : STREAM_DONE;
}

static bool execute(Request *request, Error *error)
{
    const json_t *body = request->body;
    const char *context = json_text_at(body, "context_id");
    AUTO_KERNEL Kernel *kernel =
        *context ? kernel_named(request->box, context, error)
                 : kernel_usual(request->box, json_text_at(body, "language"), error);
    return kernel &&
           cell_begin(request_keep(request, sizeof(Cell), end_cell), request->box, &request->asker,
                      kernel, json_text_at(body, "code"), json_at(body, "env_vars"), error) &&
           reply_stream(request, STATUS_OK, "application/x-ndjson", -1, follow);
}

static bool create_context(Request *request, Error *error)
{
    AUTO_KERNEL Kernel *kernel =
        kernel_create(request->box, &request->asker, json_text_at(request->body, "language"),
                      json_text_at(request->body, "cwd"), error);
    return kernel && reply_json(request, STATUS_OK, kernel_describe(kernel));
}

// With E2B, Python's is there from the start.
static bool list_contexts(Request *request, Error *error)
{
    AUTO_KERNEL Kernel *usual = kernel_usual(request->box, NULL, error);
    (void)usual; // with no room for it, the others are still listed
    return reply_json(request, STATUS_OK, kernels_describe(request->box));
}

static bool restart_context(Request *request, Error *error)
{
    AUTO_KERNEL Kernel *kernel = kernel_named(request->box, request_given(request, "id"), error);
    if (!kernel || !audit_run(&request->asker, "context.restart", request->box->id.text, error))
        return false;
    kernel_reset(kernel);
    return reply_json(request, STATUS_OK, json_object());
}

static bool remove_context(Request *request, Error *error)
{
    AUTO_KERNEL Kernel *kernel = kernel_named(request->box, request_given(request, "id"), error);
    if (!kernel || !audit_run(&request->asker, "context.remove", request->box->id.text, error))
        return false;
    kernel_remove(request->box, kernel);
    return reply_json(request, STATUS_OK, json_object());
}

const Operation e2b_code_operations[] = {
    {"codeExecute", execute},
    {"codeCreateContext", create_context},
    {"codeListContexts", list_contexts},
    {"codeRestart", restart_context},
    {"codeRemoveContext", remove_context},
    {0},
};
