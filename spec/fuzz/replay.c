/* Stands in for libFuzzer in the ordinary tests.
 *
 *     NAME_fuzz ROUNDS FILE...
 *
 * runs each file as it is, and then ROUNDS copies of it with seeded damage. */
#include "fuzz.h"

enum {
    LONGEST = 1 << 16
};

static void replay(const char *path, long rounds)
{
    static uint8_t original[LONGEST], damaged[LONGEST];
    FILE *file = fopen(path, "rb");
    check(file, __FILE__, __LINE__, path);
    const size_t length = fread(original, 1, LONGEST, file);
    CHECK(feof(file) && fclose(file) == 0);
    uint64_t seed = length;
    for (long round = 0; round <= rounds; round++) {
        memcpy(damaged, original, length);
        for (long change = 0; round > 0 && length > 0 && change < 1 << round % 8; change++) {
            const size_t place = next_random(&seed) % length;
            damaged[place] = (uint8_t)next_random(&seed);
        }
        printf("%s, round %ld\n", path, round);
        CHECK(fflush(stdout) == 0);
        LLVMFuzzerTestOneInput(damaged, length);
    }
}

int main(int count, char **arguments)
{
    CHECK(count > 2);
    for (int i = 2; i < count; i++)
        replay(arguments[i], strtol(arguments[1], NULL, 10));
    return 0;
}
