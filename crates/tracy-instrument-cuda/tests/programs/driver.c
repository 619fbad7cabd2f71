/* Just enough of a driver for the loader to go on to CUPTI. */
#include <stdlib.h>

int cuDriverGetVersion(int *version) {
    *version = atoi(getenv("DRIVER_VERSION"));
    return 0;
}

int cuInit(unsigned flags) { return getenv("NO_DEVICE") ? 100 : (int)flags; }
