#include "jail/gpu.h"

bool gpu_find(Gpu *gpu, Error *error)
{
    return gpu->devices.count || fail(error, "this host has no GPU");
}

bool gpu_show(Stage *stage, const Gpu *gpu, bool has_image, Error *error)
{
    (void)stage, (void)gpu, (void)has_image, (void)error;
    return true;
}

void gpu_add_orders(const Gpu *gpu, bool has_image, Orders *orders)
{
    (void)gpu, (void)has_image, (void)orders;
}

void gpu_add_controls(const Gpu *gpu, json_t *controls)
{
    (void)gpu, (void)controls;
}

json_t *gpu_describe(const Gpu *gpu)
{
    (void)gpu;
    return NULL;
}

void gpu_free(Gpu *gpu)
{
    strings_free(&gpu->devices);
}
