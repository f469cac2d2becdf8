#include "sim/twin/transfer.h"
const Group transfer_group = {(const Field[]){{0}}, sizeof(TransferPlan)};
bool transfer_load(Scenario *scenario, Strings *inputs, Error *error)
{
    (void)scenario, (void)inputs, (void)error;
    return true;
}
void transfer_unload(Scenario *scenario)
{
    (void)scenario;
}
bool transfer_bind(Rig *rig, Error *error)
{
    (void)rig, (void)error;
    return true;
}
json_t *transfer_study(Rig *rig, Error *error)
{
    (void)rig, (void)error;
    return NULL;
}
