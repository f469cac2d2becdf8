// How long a sandbox lives, and its pauses.
#include "fleet/fleet.h"
#include "team/audit.h"

void box_set_life(Box *box, int64_t life)
{
    AUTO_FLEET_LOCK;
    box->life = life;
    if (!box->is_paused)
        box->ends_at = life ? wall_now() + life : 0;
}

bool box_is_paused(Box *box)
{
    AUTO_FLEET_LOCK;
    return box->is_paused;
}

bool box_pause(Box *box, const Asker *asker, Error *error)
{
    if (!audit_run(asker, "sandbox.pause", box->id.text, error))
        return false;
    AUTO_JSON json_t *reply = box_ask(box, asker, json_pack("{ss}", "do", "pause"), NULL, error);
    if (!reply)
        return false;
    AUTO_FLEET_LOCK;
    box->is_paused = true;
    box->ends_at = wall_now() + box->retention;
    return true;
}

void box_note_resumed(Box *box, int64_t life)
{
    AUTO_FLEET_LOCK;
    box->life = life ? life : box->life;
    if (box->is_paused)
        box->ends_at = box->life ? wall_now() + box->life : 0;
    box->is_paused = false;
}

// It may have been resumed already, from the host or by another caller.
bool box_resume(Box *box, const Asker *asker, int64_t life, Error *error)
{
    if (!audit_run(asker, "sandbox.resume", box->id.text, error))
        return false;
    AUTO_JSON json_t *reply = box_ask(box, asker, json_pack("{ss}", "do", "resume"), NULL, error);
    if (!reply && error->code != STATUS_CONFLICT)
        return false;
    box_note_resumed(box, life);
    return true;
}

// A short time-out would pause it again before the call that woke it is done.
static int64_t life_on_waking(const Box *box)
{
    AUTO_FLEET_LOCK;
    return box->life && box->life < USUAL_LIFE ? USUAL_LIFE : 0;
}

bool box_wake(Box *box, const Asker *asker, Error *error)
{
    if (!box_is_paused(box))
        return true;
    return box->resumes_on_use
               ? box_resume(box, asker, life_on_waking(box), error)
               : refuse(error, STATUS_GONE_INSIDE,
                        "sandbox %s was not found running: it is paused, so connect to it",
                        box->id.text);
}

void box_extend_life(Box *box, int64_t life)
{
    AUTO_FLEET_LOCK;
    if (!box->is_paused && box->ends_at && box->ends_at < wall_now() + life)
        box->ends_at = wall_now() + life;
}

int64_t box_end(Box *box)
{
    AUTO_FLEET_LOCK;
    bool is_capped =
        box->last_moment && !box->is_paused && (!box->ends_at || box->last_moment < box->ends_at);
    return is_capped ? box->last_moment : box->ends_at;
}

void box_set_retention(Box *box, int64_t retention)
{
    AUTO_FLEET_LOCK;
    box->ends_at += box->is_paused ? retention - box->retention : 0;
    box->retention = retention;
}
