#include "process.h"

#include <pthread.h>

static pthread_mutex_t locks[LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                       PTHREAD_MUTEX_INITIALIZER};
static unsigned generation;

void lock(lock_t which) { pthread_mutex_lock(&locks[which]); }
void unlock(lock_t which) { pthread_mutex_unlock(&locks[which]); }
unsigned fork_generation(void) { return generation; }

static void lock_all(void) {
    for (lock_t which = 0; which < LOCKS; which++) lock(which);
}

static void unlock_all(void) {
    for (lock_t which = 0; which < LOCKS; which++) unlock(which);
}

static void start_child(void) {
    generation++;
    unlock_all();
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(lock_all, unlock_all, start_child); }
