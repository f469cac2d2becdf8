// The kinds of finding. Apart from detect.h, so that a policy can name them without the detectors.
#pragma once

#define FINDING_KINDS "canary|secret|card|iban|email|ssn|national_id"
typedef enum {
    FINDING_CANARY,
    FINDING_SECRET,
    FINDING_CARD,
    FINDING_IBAN,
    FINDING_EMAIL,
    FINDING_SSN,
    FINDING_NATIONAL_ID, // of countries other than the United States
    FINDING_KIND_COUNT,
} FindingKind;

enum {
    ALL_FINDINGS = (1 << FINDING_KIND_COUNT) - 1,
    SHORTEST_EXACT_VALUE = 6,
    LONGEST_EXACT_VALUE = 256, // of a longer one, this much of its start is looked for
};
