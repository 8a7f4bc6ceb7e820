#include "context.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "memory.h"
#include "parallel.h"

static const char *const isa_names[TY_ISA_COUNT] = {"baseline", "avx2", "avx512"};

static ty_isa best_isa(void)
{
#if defined(__x86_64__)
    /* Every processor with these three has F16C too. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return TY_ISA_BASELINE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512cd"))
        return TY_ISA_AVX512;
    return TY_ISA_AVX2;
#else
    return TY_ISA_BASELINE;
#endif
}

static ty_status force_isa(ty_context *context, const char *name)
{
    for (ty_isa isa = TY_ISA_BASELINE; isa < TY_ISA_COUNT; isa++)
        if (strcmp(name, isa_names[isa]) == 0)
            return ty_set(context, TY_KERNEL_SET, isa);
    return ty_fail(context, TY_BAD_ARGUMENT,
                   "TYCHO_ISA: '%s' is not one of baseline, avx2 and avx512", name);
}

const char *ty_version(void)
{
    return TY_VERSION;
}

ty_status ty_context_new(ty_context **created)
{
    if (!created)
        return TY_BAD_ARGUMENT;
    ty_context *context = calloc(1, sizeof *context);
    if (!context)
        return TY_OUT_OF_MEMORY;
    const char *defer = getenv("TYCHO_DEFER");
    context->defer = !defer || strcmp(defer, "0") != 0;
    context->isa = best_isa();
    context->threads = ty_default_threads();
    context->memory.slack = 32 << 20;
    list_init(&context->expressions);
    *created = context;
    const char *isa = getenv("TYCHO_ISA");
    return isa && *isa ? force_isa(context, isa) : TY_OK;
}

void ty_context_free(ty_context *context)
{
    if (!context)
        return;
    for (int i = 0; i < TY_WEAK_SCALARS; i++)
        ty_release(context->scalars[i]);
    context->closed = true;
    ty_context_finish(context);
}

void ty_context_finish(ty_context *context)
{
    ty_trim_cache(&context->memory, 0);
    if (context->memory.live == 0)
        free(context);
}

const char *ty_error(const ty_context *context)
{
    return context ? context->error : "out of memory";
}

void ty_set_error(ty_context *context, const char *format, ...)
{
    if (!context)
        return;
    char message[sizeof context->error]; /* an argument may be the previous message */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(context->error, message, strlen(message) + 1);
}

static ty_status check_range(ty_context *context, const char *name, int64_t value, int64_t low,
                             int64_t high)
{
    if (value >= low && value <= high)
        return TY_OK;
    return ty_fail(context, TY_BAD_ARGUMENT,
                   "%s: %" PRId64 " is not between %" PRId64 " and %" PRId64, name, value, low,
                   high);
}

ty_status ty_set(ty_context *context, ty_setting setting, int64_t value)
{
    if (!context)
        return TY_BAD_ARGUMENT;
    switch (setting) {
    case TY_THREADS:
        TY_TRY(check_range(context, "set_threads", value, 1, TY_MAX_THREADS));
        context->threads = (int)value;
        return TY_OK;
    case TY_KERNEL_SET:
        TY_TRY(check_range(context, "kernel set", value, 0, TY_ISA_COUNT - 1));
        if (value > best_isa())
            return ty_fail(context, TY_BAD_ARGUMENT, "kernel set: this processor lacks %s",
                           isa_names[value]);
        context->isa = (ty_isa)value;
        return TY_OK;
    case TY_DEFER:
        context->defer = value != 0;
        return TY_OK;
    case TY_MEMORY_LIMIT:
        TY_TRY(check_range(context, "memory limit", value, 0, TY_MAX_BYTES));
        context->memory.limit = value;
        return TY_OK;
    case TY_CACHE_SLACK:
        TY_TRY(check_range(context, "cache slack", value, 0, TY_MAX_BYTES));
        context->memory.slack = value;
        ty_trim_cache(&context->memory, context->memory.live + value);
        return TY_OK;
    case TY_DEADLINE:
        context->deadline = value;
        return TY_OK;
    default:
        return ty_fail(context, TY_BAD_ARGUMENT, "set: setting %d cannot be set", setting);
    }
}

int64_t ty_get(const ty_context *context, ty_setting setting)
{
    switch (context ? setting : -1) {
    case TY_THREADS:
        return context->threads;
    case TY_KERNEL_SET:
        return context->isa;
    case TY_DEFER:
        return context->defer;
    case TY_MEMORY_LIMIT:
        return context->memory.limit;
    case TY_CACHE_SLACK:
        return context->memory.slack;
    case TY_DEADLINE:
        return context->deadline;
    case TY_BEST_KERNEL_SET:
        return best_isa();
    case TY_LIVE_BYTES:
        return context->memory.live;
    case TY_CACHED_BYTES:
        return context->memory.cached;
    case TY_PEAK_BYTES:
        return context->memory.peak;
    case TY_HELD_BYTES:
        return context->memory.live + context->wrapped_bytes;
    default:
        return -1;
    }
}

void ty_cancel(ty_context *context, bool cancelled)
{
    if (context)
        atomic_store(&context->cancelled, cancelled);
}
