#include "cli/doctor_options.h"

#include "jail/ids.h"
#include "vm/machine.h"

static json_t *control(const char *state, const char *detail, const char *remedy)
{
    return json_pack("{ss so so*}", "state", state, "detail", json_text(detail), "remedy",
                     remedy ? json_text(remedy) : NULL);
}

// A boot can take many seconds, so this only looks for the parts.
static json_t *try_machine(void)
{
    __attribute__((cleanup(machine_free))) Machine machine = {0};
    Error error;
    if (!machine_plan(&machine, &(Policy){0}, &(View){0}, &error))
        return control("off", "--isolation vm would be refused", error.text);
    AUTO_FREE char *detail =
        format("%s%s, with Linux %s; not booted", machine.has_kvm ? "KVM" : "emulated, because ",
               machine.has_kvm ? "" : machine.why_emulated, machine.kernel.release);
    if (machine.has_kvm)
        return control("enforced", detail, NULL);
    return control(
        "weaker", detail,
        machine.is_emulation_chosen
            ? "For KVM, unset " ACCELERATOR_VARIABLE
            : "For KVM, turn on virtualization in the firmware or the cloud's settings,\n"
              "run `sudo adduser $USER kvm`, and log in again");
}

static json_t *try_image_users(void)
{
    IdRange ids;
    id_range_choose(&ids);
    return ids.count > 1 ? control("enforced", "an image has all its users", NULL)
                         : control("off", "an image has only its root", ids.why_single);
}

void doctor_add_options(json_t *controls)
{
    json_object_set_new(controls, "virtual_machine", try_machine());
    json_object_set_new(controls, "image_users", try_image_users());
}
