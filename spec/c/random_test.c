/* Every kernel set gives Random123's Threefry, laid out as docs/random.md says. */
#include <Random123/threefry.h>

#include "check.h"

enum {
    BLOCKS = 1500
};

/* From Random123's kat_vectors. */
static void check_known_answer(void)
{
    const threefry4x32_ctr_t counter = {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}};
    const threefry4x32_key_t key = {{0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89}};
    const threefry4x32_ctr_t answer = {{0x59cd1dbb, 0xb8879579, 0x86b5d00c, 0xac8b6d84}};
    CHECK(memcmp(threefry4x32(counter, key).v, answer.v, sizeof answer.v) == 0);
}

static void check_words(ty_context *context)
{
    const int64_t size = 2L * BLOCKS;
    ty_tensor *x = NULL;
    CHECK_OK(ty_random_integers(context, &x, 0x299f31d0a4093822, 0x0370734413198a2e, TY_UINT64, 1,
                                &size, 0, UINT64_MAX, false));
    static uint32_t words[BLOCKS][4];
    CHECK_OK(ty_read(context, words, TY_UINT64, x));
    ty_release(x);
    for (uint32_t i = 0; i < BLOCKS; i++) {
        const threefry4x32_ctr_t counter = {{i, 0, 0x13198a2e, 0x03707344}};
        const threefry4x32_key_t key = {{0xa4093822, 0x299f31d0, 0, 0}};
        CHECK(memcmp(threefry4x32(counter, key).v, words[i], sizeof words[i]) == 0);
    }
}

int main(void)
{
    check_known_answer();
    ty_context *context = NULL;
    CHECK_OK(ty_context_new(&context));
    for (int64_t set = 0; set <= ty_get(context, TY_BEST_KERNEL_SET); set++) {
        CHECK_OK(ty_set(context, TY_KERNEL_SET, set));
        check_words(context);
    }
    ty_context_free(context);
    return 0;
}
