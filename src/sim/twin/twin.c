#include "sim/twin/twin.h"
const Group twin_group = {(const Field[]){{0}}, sizeof(TwinPlan)};
bool twin_load(Scenario *scenario, bool follows, Strings *inputs, Error *error)
{
    (void)scenario, (void)follows, (void)inputs, (void)error;
    return true;
}
void twin_unload(Scenario *scenario)
{
    (void)scenario;
}
bool twin_bind(Rig *rig, Error *error)
{
    (void)rig, (void)error;
    return true;
}
json_t *twin_study(Rig *rig, bool follows, Error *error)
{
    (void)rig, (void)follows, (void)error;
    return NULL;
}
