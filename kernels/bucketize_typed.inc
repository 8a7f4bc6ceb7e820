/* The bucketize kernels for data of type T. */
#if BITS == 64
#define KEY int64_t
#define KEYED(stem) stem##_64
#else
#define KEY int32_t
#define KEYED(stem) stem##_32
#endif

#if IS_FLOAT

#define SIGN_BIT PASTE(PASTE(INT, BITS), _MIN)

/* Keys are in the order of their values. Both zeros have one key, and NaN has the greatest. */
ALWAYS_INLINE KEY NAME(key)(T x)
{
    KEY bits;
    memcpy(&bits, &x, sizeof bits);
    const KEY key = bits < 0 ? SIGN_BIT - bits : bits;
    return isnan(x) ? ~SIGN_BIT : key;
}

/* The least value that passes a boundary. It is NaN where even infinity does not. */
ALWAYS_INLINE T NAME(cut)(double value, int residue, bool strict)
{
    const T nearest = (T)value;
    const bool exclusive = (residue > 0) | ((residue == 0) & strict);
    const KEY key = NAME(key)(nearest) + ((nearest < value) | ((nearest == value) & exclusive));
    const KEY bits = key < 0 ? SIGN_BIT - key : key;
    T cut;
    memcpy(&cut, &bits, sizeof cut);
    return cut;
}

#undef SIGN_BIT

#else

ALWAYS_INLINE KEY NAME(key)(T x)
{
    return IS_SIGNED || BITS < 32 ? (KEY)x : (KEY)(x - (T)(HIGHEST / 2 + 1));
}

/* The least integer that passes a boundary, if one does. */
ALWAYS_INLINE T NAME(cut)(double value, int residue, bool strict)
{
    const double held = value > (double)LOWEST ? value : (double)LOWEST;
    /* A 64-bit HIGHEST rounds up to a power of two, from which the residue steps back. */
    const bool top = held >= (double)HIGHEST;
    const T whole = (T)(top ? 0 : held);
    const bool next = top ? strict : ((double)whole < value) | (((double)whole == value) & strict);
    const T start = top ? (T)((uint64_t)HIGHEST + (BITS == 64)) : whole;
    return (T)(start + (T)(value < (double)LOWEST ? 0 : residue) + next);
}

#endif

ALWAYS_INLINE int NAME(residue)(const ty_boundaries *bounds, int32_t i)
{
    return bounds->residues ? bounds->residues[i] : 0;
}

ALWAYS_INLINE T NAME(cut_at)(const ty_boundaries *bounds, int32_t i)
{
    return NAME(cut)(bounds->values[i], NAME(residue)(bounds, i), i >= bounds->strict_from);
}

/* Whether any value passes boundary i. Among floats, NaN always does. */
ALWAYS_INLINE bool NAME(has_cut)(const ty_boundaries *bounds, int32_t i)
{
    if (IS_FLOAT)
        return true;
    if (bounds->values[i] != (double)HIGHEST)
        return bounds->values[i] < (double)HIGHEST;
    return NAME(residue)(bounds, i) + (i >= bounds->strict_from) + (BITS == 64) <= 0;
}

static void NAME(bisect)(int32_t *slots, const void *data, int64_t n, const ty_boundaries *bounds)
{
    const T *x = data;
    for (int64_t i = 0; i < n; i++) {
        int32_t slot = 0;
        for (int32_t left = bounds->count; left > 0; left /= 2) {
            const int32_t middle = slot + (left - 1) / 2;
            const bool passes =
                NAME(has_cut)(bounds, middle) && x[i] >= NAME(cut_at)(bounds, middle);
            slot += passes * ((left + 1) / 2);
        }
#if IS_FLOAT
        slot = isnan(x[i]) ? bounds->count + bounds->nan_apart : slot;
#endif
        slots[i] = slot;
    }
}

#include "bucketize_guide.inc"
#if IS_FLOAT
#include "bucketize_octaves.inc"
#endif

static void NAME(find_cuts)(ty_search *search, T *restrict cuts, const ty_boundaries *given)
{
    const ty_boundaries bounds = *given;
    int32_t count = bounds.count;
    while (count > 0 && !NAME(has_cut)(&bounds, count - 1))
        count--;
    for (int32_t i = 0; i < count; i++)
        cuts[i] = (T)NAME(cut_at)(&bounds, i);
#if IS_FLOAT
    if (bounds.nan_apart)
        cuts[count++] = NAN;
#else
    while (search->skipped < count && cuts[search->skipped] == LOWEST)
        search->skipped++;
#endif
    search->cuts = cuts;
    search->count = count;
}

static void NAME(prepare)(ty_search *search, void *memory, const ty_boundaries *bounds)
{
    char *unused = memory;
    /* Slot s starts at cuts[s - 1], even when s is 0. */
    T *cuts = (T *)carve(&unused, ((size_t)bounds->count + 2) * sizeof(T)) + 1;
    cuts[-1] = LOWEST;
    *search = (ty_search){0};
    NAME(find_cuts)(search, cuts, bounds);

    const int32_t searched = search->count - search->skipped;
    const int32_t numbers = search->count - (IS_FLOAT && bounds->nan_apart);
    if (searched > FEW_CUTS &&
        (NAME(fit_guide)(search, numbers, bounds, TY_GUIDE_LINEAR) ||
         (BITS > 8 && NAME(fit_guide)(search, numbers, bounds, TY_GUIDE_LOGARITHMIC))))
        return;
#if IS_FLOAT
    if (searched > FEW_CUTS && NAME(fit_octaves)(search, numbers))
        return;
#endif

    KEY *separators = (KEY *)unused;
    const T *searched_cuts = cuts + search->skipped;
    for (int32_t i = 0; i < searched; i++)
        separators[i] = NAME(key)(searched_cuts[i]) - 1;
    KEYED(build_tree)(search, unused, searched);
}

/* Sorted and clustered data stay in one slot for long runs. If the chunk before `slots` looks like
 * such a run and the next n values continue it, writes their slots and returns true. */
ALWAYS_INLINE bool NAME(continue_run)(int32_t *slots, const T *x, int64_t n,
                                      const ty_search *search)
{
    const int32_t slot = slots[-1];
    if ((slot ^ slots[-TREE_CHUNK / 4]) | (slot ^ slots[-TREE_CHUNK / 2]) | (slot ^ slots[-2]))
        return false;
    const T *cuts = search->cuts;
    const T least = cuts[slot - 1];
    const T next = cuts[smaller(slot, search->count - 1)];
    const KEY last = slot == search->count;
    KEY inside = 1;
    for (int64_t i = 0; i < n; i++)
        inside &= (KEY)(x[i] >= least) & ((KEY)(x[i] < next) | last);
    if (!inside)
        return false;
    for (int64_t i = 0; i < n; i++)
        slots[i] = slot;
    return true;
}

static void NAME(search_tree)(int32_t *restrict slots, const T *restrict x, int64_t n,
                              const ty_search *search)
{
    _Alignas(VECTOR_BYTES) KEY keys[TREE_CHUNK];
    const int32_t skipped = search->skipped;
    for (int64_t start = 0; start < n; start += TREE_CHUNK) {
        const int64_t length = smaller(TREE_CHUNK, n - start);
        if (start > 0 && NAME(continue_run)(slots + start, x + start, length, search))
            continue;
        for (int64_t i = 0; i < length; i++)
            keys[i] = NAME(key)(x[start + i]);
        if (length < TREE_CHUNK)
            memset(keys + length, 0, (size_t)(TREE_CHUNK - length) * sizeof *keys);
        KEYED(descend)(slots + start, keys, length, search);
        if (skipped == 0)
            continue;
        for (int64_t i = 0; i < length; i++)
            slots[start + i] += skipped;
    }
}

static void NAME(locate)(int32_t *slots, const void *x, int64_t n, const ty_search *search)
{
    if (search->guide.shape == TY_GUIDE_LINEAR)
        NAME(follow_guide)(slots, x, n, search, TY_GUIDE_LINEAR);
    else if (BITS > 8 && search->guide.shape == TY_GUIDE_LOGARITHMIC)
        NAME(follow_guide)(slots, x, n, search, TY_GUIDE_LOGARITHMIC);
#if IS_FLOAT
    else if (search->guide.shape == TY_GUIDE_OCTAVES)
        NAME(follow_octaves)(slots, x, n, search);
#endif
    else
        NAME(search_tree)(slots, x, n, search);
}

#undef KEY
#undef KEYED
