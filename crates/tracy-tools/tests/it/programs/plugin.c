/* Built twice, with and without SECOND, into libraries of one size. */
#include <time.h>

static volatile unsigned sink;

void work(void) {
    clock_t end = clock() + CLOCKS_PER_SEC / 5;
#ifdef SECOND
    while (clock() < end) for (int n = 0; n < 200000; n++) sink += n; /* second */
#else
    while (clock() < end) for (int n = 0; n < 200000; n++) sink += n; /* first */
#endif
}
