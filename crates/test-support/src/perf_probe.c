/* Exits with 0 if this process can sample itself with perf events, and with 1 if it cannot. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .freq = 1,
        .sample_freq = 1000,
        .sample_type = PERF_SAMPLE_CALLCHAIN,
        .exclude_kernel = 1,
    };
    int file = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    if (file < 0) return 1;
    volatile struct perf_event_mmap_page *ring =
        mmap(NULL, 2 * sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (ring == MAP_FAILED) return 1;
    /* The limit is in CPU time, so a busy machine does not change the answer. */
    while (ring->data_head == 0 && clock() < CLOCKS_PER_SEC) {
        for (volatile int i = 0; i < 100000; i++) {}
    }
    return ring->data_head == 0;
}
