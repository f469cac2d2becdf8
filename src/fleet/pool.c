#include "fleet/pool.h"

#include <string.h>

#include "fleet/fleet.h"

#define UNUSED_FOR (600 * SECOND)
#define AFTER_FAILURE (5 * SECOND)
// The caller's first command should not have to share the processors with a refill.
#define COURTESY (20 * MILLISECOND)
enum {
    MOST_POOLS = 32
};

typedef struct {
    Project *project;
    json_t *recipe, *policy;
    Boxes spares;
    int64_t used_at, fill_at;
} Pool;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    pthread_t thread;
    LIST(Pool) pools;
    size_t size;
    bool is_closing;
} all = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static Pool *find(const Project *project, const json_t *recipe)
{
    EACH (pool, &all.pools)
        if (pool->project == project && json_equal(pool->recipe, recipe))
            return pool;
    return NULL;
}

json_t *pool_policy(const Project *project, const json_t *recipe)
{
    pthread_mutex_lock(&all.lock);
    const Pool *pool = find(project, recipe);
    json_t *policy = pool ? json_incref(pool->policy) : NULL;
    pthread_mutex_unlock(&all.lock);
    return policy;
}

void pool_stock(Project *project, const json_t *recipe, const json_t *policy)
{
    static const char *const unfit[] = {"workspace", "rw",      "home", "mask",
                                        "trial",     "publish", "gpu"};
    for (size_t i = 0; i < COUNT(unfit); i++)
        if (json_at(policy, unfit[i]))
            return;
    pthread_mutex_lock(&all.lock);
    if (all.size && !all.is_closing && !json_at(recipe, "narrow") && all.pools.count < MOST_POOLS &&
        !find(project, recipe))
        *APPEND(&all.pools) =
            (Pool){project, json_deep_copy(recipe), json_deep_copy(policy), .used_at = wall_now()};
    pthread_cond_signal(&all.has_changed);
    pthread_mutex_unlock(&all.lock);
}

Box *pool_take(const Project *project, const json_t *recipe)
{
    pthread_mutex_lock(&all.lock);
    Pool *pool = find(project, recipe);
    Box *box = pool && pool->spares.count ? pool->spares.items[0] : NULL;
    if (box)
        memmove(pool->spares.items, pool->spares.items + 1, --pool->spares.count * sizeof(Box *));
    if (pool) {
        pool->used_at = wall_now();
        pool->fill_at = pool->used_at + (pool->spares.count * 2 >= all.size ? COURTESY : 0);
        pthread_cond_signal(&all.has_changed);
    }
    pthread_mutex_unlock(&all.lock);
    return box;
}

size_t pool_count(const Project *project)
{
    size_t count = 0;
    pthread_mutex_lock(&all.lock);
    EACH (pool, &all.pools)
        count += pool->project == project ? pool->spares.count : 0;
    pthread_mutex_unlock(&all.lock);
    return count;
}

// These two let go of the lock meanwhile. Only the filler's thread removes a pool.
static void add_spare(size_t index)
{
    Pool copy = all.pools.items[index];
    pthread_mutex_unlock(&all.lock);
    Box *box = fleet_launch(copy.project, "sandbox", json_deep_copy(copy.recipe), &(Error){0});
    pthread_mutex_lock(&all.lock);
    if (box)
        *APPEND(&all.pools.items[index].spares) = box;
    else
        all.pools.items[index].fill_at = wall_now() + AFTER_FAILURE;
}

static void retire(size_t index)
{
    Pool pool = all.pools.items[index];
    all.pools.items[index] = all.pools.items[--all.pools.count];
    bool is_closing = all.is_closing; // the fleet then ends them all at once
    pthread_mutex_unlock(&all.lock);
    for (size_t i = 0; !is_closing && i < pool.spares.count; i++)
        box_finish(pool.spares.items[i], &(Asker){pool.project, .name = "the server"}, NULL,
                   &(Error){0});
    boxes_drop(&pool.spares);
    json_decref(pool.recipe);
    json_decref(pool.policy);
    pthread_mutex_lock(&all.lock);
}

static void *fill(void *unused)
{
    pthread_mutex_lock(&all.lock);
    while (!all.is_closing || all.pools.count) {
        int64_t wake = wall_now() + UNUSED_FOR / 10;
        for (size_t i = all.pools.count; i--;) {
            const Pool *pool = &all.pools.items[i];
            bool is_short = pool->spares.count < all.size;
            wake = is_short && pool->fill_at < wake ? pool->fill_at : wake;
            if (all.is_closing || wall_now() > pool->used_at + UNUSED_FOR) {
                retire(i);
                wake = 0;
            } else if (is_short && wall_now() >= pool->fill_at) {
                add_spare(i);
            }
        }
        struct timespec until = as_timespec(wake);
        pthread_cond_timedwait(&all.has_changed, &all.lock, &until);
    }
    pthread_mutex_unlock(&all.lock);
    return unused;
}

bool pool_open(int64_t spares)
{
    all.size = (size_t)spares;
    return pthread_create(&all.thread, NULL, fill, NULL) == 0;
}

void pool_close(void)
{
    pthread_mutex_lock(&all.lock);
    all.is_closing = true;
    pthread_cond_signal(&all.has_changed);
    pthread_mutex_unlock(&all.lock);
    pthread_join(all.thread, NULL);
}
