// Whatever a model's server sends, the message is valid UTF-8 and can be sent back.
#include "chat/dialect.h"

#include "base/text.h"
#include "chat/program.h"
#include "chat/retry.h"
#include "record/json.h"
#include "support.h"

static void require_text(const char *text)
{
    require(!text || is_utf8(text, strlen(text)));
}

static void require_usable(const Api *endpoint, const Chat *chat)
{
    const Message *reply = chat->messages.items;
    require(reply->text && reply->calls.count <= MOST_CALLS);
    require_text(reply->text);
    require_text(reply->reasoning);
    require_text(reply->raw);
    AUTO_JSON json_t *record = chat_to_json(chat);
    require(json_array_size(json_at(json_array_get(record, 0), "calls")) == reply->calls.count);
    AUTO_BUFFER Buffer request = buffer_with_maximum(64 * MIB);
    require(dialect_write_request(&(Asking){endpoint, chat}, &request));
}

static void require_explained(const Api *endpoint, const Attempt *attempt)
{
    Error error = {0};
    NextStep step = step_after(attempt, &(Tries){endpoint}, 0, &error);
    require(step.retries || step.result == ASK_ANSWERED || error.text[0]);
    require_text(error.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER Buffer body = buffer_with_maximum(size);
    buffer_add(&body, data, size);
    Api endpoint = {.model = "m", .body = "[\"{{messages}}\"]", .request_url = "http://a"};
    for (endpoint.kind = KIND_OPENAI; endpoint.kind <= KIND_HTTP; endpoint.kind++) {
        AUTO_CHAT Chat chat = {0};
        endpoint.reply = endpoint.kind == KIND_HTTP ? "choices.0.delta" : NULL;
        AUTO_ATTEMPT Attempt attempt =
            attempt_from_reply(&endpoint, &body, 0, APPEND(&chat.messages));
        require_usable(&endpoint, &chat);
        require_explained(&endpoint, &attempt);
    }
    endpoint.kind = KIND_OPENAI;
    AUTO_ATTEMPT Attempt refusal = attempt_from_refusal(400, &body);
    require_explained(&endpoint, &refusal);
    AUTO_CHAT Chat chat = {0};
    program_read_reply(&body, APPEND(&chat.messages), &(Error){0});
    require_usable(&endpoint, &chat);
    return 0;
}
