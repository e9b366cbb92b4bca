/* Three frames with known allocations. In the second, Main waits for a lock that Loader holds. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include <framewake.h>

enum { HELD_NS = 30000000, PARTICLE_BYTES = 48, TEXTURE_BYTES = 1 << 20 };

static pthread_mutex_t assets = PTHREAD_MUTEX_INITIALIZER, own = PTHREAD_MUTEX_INITIALIZER;
static sem_t held, wanted;

static void unlock(pthread_mutex_t *mutex) {
    FW_LOCK_RELEASED(mutex);
    pthread_mutex_unlock(mutex);
}

static void *load(void *unused) {
    FW_THREAD("Loader");
    FW_ZONE("Decompress");
    if (pthread_mutex_trylock(&assets) != 0)
        abort();
    FW_LOCK_ACQUIRED(&assets);
    sem_post(&held);
    sem_wait(&wanted);
    void *texture = malloc(TEXTURE_BYTES);
    FW_ALLOC("Textures", texture, TEXTURE_BYTES);
    nanosleep(&(struct timespec){0, HELD_NS}, NULL);
    FW_FREE("Textures", texture, 0);
    free(texture);
    unlock(&assets);
    return unused;
}

static void find_asset(void) {
    FW_ZONE("Find asset");
    pthread_t loader;
    pthread_create(&loader, NULL, load, NULL);
    sem_wait(&held);
    FW_LOCK_WAIT("Assets", &assets);
    sem_post(&wanted);
    pthread_mutex_lock(&assets);
    FW_LOCK_ACQUIRED(&assets);
    unlock(&assets);
    pthread_join(loader, NULL);
}

static void spawn(int count) {
    FW_ZONE("Spawn");
    for (int i = 0; i < count; i++) {
        FW_LOCK_WAIT("Never contended", &own);
        pthread_mutex_lock(&own);
        FW_LOCK_ACQUIRED(&own);
        void *particle = malloc(PARTICLE_BYTES);
        FW_ALLOC("Heap", particle, PARTICLE_BYTES);
        unlock(&own);
        FW_FREE("Heap", particle, PARTICLE_BYTES);
        free(particle);
    }
    FW_FREE("Heap", NULL, 0);
}

int main(void) {
    FW_THREAD("Main");
    sem_init(&held, 0, 0);
    sem_init(&wanted, 0, 0);
    FW_ALLOC("Heap", &held, sizeof(char[7]));
    FW_FRAME();
    for (int frame = 0; frame < 3; frame++) {
        FW_BEGIN("Update");
        spawn(1000 * frame);
        if (frame == 1)
            find_asset();
        FW_END();
        FW_FRAME();
    }
    return 0;
}
