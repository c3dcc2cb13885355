// What the library keeps for the whole process, and how that survives fork().
#pragma once

// Each is held briefly, and across fork(), so that a child never inherits one that is taken.
typedef enum { LOCK_MODULES, LOCK_MEMORY, LOCK_ERRORS, LOCKS } lock_t;

void lock(lock_t which);
void unlock(lock_t which);

// Greater in a child than it ever was in its parent.
unsigned fork_generation(void);
