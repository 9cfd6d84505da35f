#include "base/fiber.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

// As much as a main thread usually has, since a device's compiler may run here. Only the pages that
// are touched take memory.
enum { STACK_BYTES = 8 << 20, GUARD_BYTES = 64 << 10 };

struct Fiber {
    ucontext_t own, caller;
    char *stack;
    void (*work)(void *context);
    void *context;
};

// makecontext can pass no pointer.
static _Thread_local Fiber *resumed;

static bool system_ok(int code, Error *err) {
    return code == 0 || fail(err, "cannot run fits side by side: %s", strerror(errno));
}

bool fiber_new(Arena *arena, Fiber **fiber, Error *err) {
    TRY(NEW(arena, *fiber, 1, err));
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    TRY(system_ok(stack == MAP_FAILED, err));
    (*fiber)->stack = stack;
    // Only a hint: a huge page for each stack would take gigabytes.
    madvise(stack, STACK_BYTES, MADV_NOHUGEPAGE);
    return system_ok(mprotect(stack, GUARD_BYTES, PROT_NONE), err);
}

void fiber_free(Fiber *fiber) {
    if (fiber && fiber->stack)
        munmap(fiber->stack, STACK_BYTES);
}

static void enter(void) {
    resumed->work(resumed->context);
}

bool fiber_begin(Fiber *fiber, void (*work)(void *context), void *context, Error *err) {
    TRY(system_ok(getcontext(&fiber->own), err));
    fiber->own.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
    fiber->own.uc_link = &fiber->caller;
    fiber->work = work;
    fiber->context = context;
    makecontext(&fiber->own, enter, 0);
    return true;
}

bool fiber_resume(Fiber *fiber, Error *err) {
    resumed = fiber;
    return system_ok(swapcontext(&fiber->caller, &fiber->own), err);
}

bool fiber_yield(Fiber *fiber, Error *err) {
    return system_ok(swapcontext(&fiber->own, &fiber->caller), err);
}
