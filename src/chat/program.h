// The JSON that a command reads and writes when it takes whole conversations.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "chat/chat.h"

// One line: `messages` and perhaps `tools`, as OpenAI's API has them.
bool program_write_request(const Chat *chat, Buffer *out);
// An assistant's message as OpenAI's API has it, or a whole completion.
bool program_read_reply(const Buffer *output, Message *reply, Error *error);
