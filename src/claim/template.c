#include "claim/template.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "claim/rubric.h"

static const Template templates[] = {
    {"archetype", "simulation", "fidelity controllability transfer"},
    {"archetype", "digital-twin", "fidelity timing network integration transfer"},
    {"archetype", "adversarial", "observability containment injection"},
    {"archetype", "regulatory", "observability openness governance"},
    {"archetype", "agent", "containment transfer injection consequence"},
    {"standard", "iso-26262", "fidelity transfer coverage"},
    {"standard", "sotif", "fidelity transfer coverage", "iso-21448"},
    {"standard", "iso-21434", "fidelity transfer injection coverage", "iso-sae-21434"},
    {"standard", "iec-62443", "network injection"},
    {"standard", "eu-ai-act",
     "controllability observability injection scalability openness governance"},
    {"standard", "nist-ai-rmf", "reproducibility transfer injection scalability governance"},
    {"stage", "benchmark", .alias = "offline-benchmark"},
    {"stage", "simulation"},
    {"stage", "software-in-the-loop", .alias = "sil"},
    {"stage", "hardware-in-the-loop", .alias = "hil"},
    {"stage", "field-trial", .alias = "supervised-field-trial"},
    {"stage", "monitoring"},
};

static bool spells(const char *typed, const char *name)
{
    for (;; typed++, name++) {
        typed += strspn(typed, " -_/");
        name += strspn(name, "-");
        if (tolower((unsigned char)*typed) != *name)
            return false;
        if (!*name)
            return true;
    }
}

const Template *template_find(const char *kind, const char *name, Error *error)
{
    AUTO_STRINGS Strings names = {0};
    for (const Template *template = templates;
         template <templates + COUNT(templates); template ++) {
        if (kind ? strcmp(kind, template->kind) != 0 : !template->needs)
            continue;
        if (spells(name, template->name) || (template->alias && spells(name, template->alias)))
            return template;
        strings_add(&names, template->name);
    }
    AUTO_FREE char *all = strings_join(&names, ", ");
    error_set(error, "'%.100s' is not one of %s; did you mean '%s'?", name, all,
              nearest_word(name, &names, false));
    return NULL;
}

char *template_starter(const Template *template)
{
    Buffer text = buffer_with_maximum(MIB);
    AUTO_STRINGS Strings needs = strings_split(template->needs, " ");
    buffer_format(&text,
                  "claim: Say here what the system is ready for\n\n"
                  "%s: %s\n",
                  template->kind, template->name);
    EACH (name, &needs)
        buffer_format(&text, "#   needs %s: %s\n", *name, rubric_dimension(*name)->asks);
    buffer_add_text(&text, "needs: []     # and any other whose failure alone would defeat it\n\n"
                           "evidence: []  # runs, by id or folder: see `cloche ls`\n\n"
                           "declared:     # what your records do not show, each with its source\n");
    EACH (name, &needs)
        if (rubric_dimension(*name)->is_often_declared || rubric_dimension(*name)->is_own)
            buffer_format(&text, "#  %s: {grade: weak, source: \"report, section\"}\n", *name);
    buffer_add_text(&text, "\n# require: moderate  # exit 1 below this grade\n");
    return buffer_take(&text);
}
