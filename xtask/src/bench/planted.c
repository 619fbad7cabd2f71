/* planted split ROUNDS: equal work in the C library, split 60/30/10 over three lines. A round takes about 1 ms.
   planted time FILE COMMAND...: runs the command, and writes the dates of its start and its end in seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char text[16384];
static volatile size_t size = sizeof text;
static void *volatile found;

static double date(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static __attribute__((noinline)) void split(void) {
    for (int n = 0; n < 2400; n++) found = memchr(text, 1, size); /* 60 */
    for (int n = 0; n < 1200; n++) found = memchr(text, 1, size); /* 30 */
    for (int n = 0; n < 400; n++) found = memchr(text, 1, size); /* 10 */
}

int main(int count, char **arguments) {
    if (count == 3) {
        for (int round = atoi(arguments[2]); round > 0; round--) split();
        return 0;
    }
    int status;
    double start = date();
    if (vfork() == 0) _exit(execv(arguments[3], arguments + 3));
    wait(&status);
    double end = date();
    return fprintf(fopen(arguments[2], "w"), "%.6f %.6f", start, end) < 0 || status != 0;
}
