/* Slots from a float's own bits, for boundaries that mirror each other around a slot for zero
 * alone, and cut each octave into a power of two of equal bins. */

ALWAYS_INLINE KEY NAME(octave_slot)(KEY key, const ty_octaves *octaves)
{
    const KEY middle = octaves->middle;
    KEY depth = ((key < 0 ? ~key : key) >> octaves->shift) - (KEY)octaves->base;
    depth = depth > 1 ? depth : 1;
    depth = depth < middle ? depth : middle;
    return middle + (key < 0 ? -depth : key > 0 ? depth : 0);
}

static void NAME(follow_octaves)(int32_t *restrict slots, const T *restrict x, int64_t n,
                                 const ty_search *search)
{
    const ty_octaves octaves = search->octaves;
    const KEY nan_slot = search->count;
    for (int64_t i = 0; i < n; i++) {
        const KEY slot = NAME(octave_slot)(NAME(key)(x[i]), &octaves);
        slots[i] = (int32_t)(isnan(x[i]) ? nan_slot : slot);
    }
}

/* The formula never decreases, so it is right everywhere if it is on both sides of each cut. */
static bool NAME(fit_octaves)(ty_search *search, int32_t count)
{
    const T *cuts = search->cuts;
    const int32_t middle = count / 2;
    if (count % 2 != 0 || cuts[middle - 1] != 0 || !(cuts[middle + 1] < cuts[middle + 2]))
        return false;
    const KEY first = NAME(key)(cuts[middle + 1]);
    const int32_t shift = __builtin_ctzll((uint64_t)(NAME(key)(cuts[middle + 2]) - first));
    const ty_octaves octaves = {.middle = middle, .shift = shift, .base = (first >> shift) - 2};
    KEY wrong = 0;
    for (int32_t i = 0; i < count; i++) {
        const KEY key = NAME(key)(cuts[i]);
        wrong |= NAME(octave_slot)(key - 1, &octaves) - i;
        wrong |= NAME(octave_slot)(key, &octaves) - (i + 1);
    }
    if (wrong)
        return false;
    search->octaves = octaves;
    search->guide.shape = TY_GUIDE_OCTAVES;
    return true;
}
