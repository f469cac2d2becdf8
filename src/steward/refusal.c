#include "steward/refusal.h"

#include <errno.h>

int error_status(const Error *error)
{
    switch (error->code) {
    case 0:
        return STATUS_BAD_REQUEST;
    case EAGAIN:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ETOOMANYREFS:
        return STATUS_FULL;
    case ENOSPC:
    case EDQUOT:
        return STATUS_NO_ROOM;
    default:
        return error->code >= STATUS_BAD_REQUEST ? error->code : STATUS_BROKEN;
    }
}
