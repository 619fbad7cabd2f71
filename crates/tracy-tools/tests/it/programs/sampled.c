/* A program without a Tracy client. Each mode plants an answer, and the tests find its line by the comment on it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
/* A macro, so that its time belongs to the line that uses it. */
#define cpu_ms() \
    ({ struct timespec used; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used); used.tv_sec * 1e3 + used.tv_nsec / 1e6; })
/* Runs a statement until this thread has used that many more milliseconds, however busy the machine is. */
#define FOR_MS(ms, times, statement) \
    for (double end = cpu_ms() + (ms); cpu_ms() < end;) \
        for (int n = 0; n < (times); n++) { statement; }
#define BURN(ms) FOR_MS(ms, 1000000, sink = sink * 31 + n)

static volatile unsigned sink;

static NOINLINE void split(void) {
    BURN(600); /* sixty */
    BURN(300); /* thirty */
    BURN(100); /* ten */
}

static void move_to(int cpu) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

/* Leaves no room in one CPU's ring, not even for a record of the loss, and then exits on another. */
static NOINLINE void overflow(void) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    int first = 0, last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(first, &allowed)) first++;
    while (!CPU_ISSET(last, &allowed)) last--;
    move_to(first);
    BURN(200);
    for (int i = 0; i < 1000; i++) usleep(1);
    BURN(800);
    move_to(last);
}

static NOINLINE void library(void) {
    static char from[1 << 18], to[1 << 18];
    static int numbers[4096];
    static void *volatile block;
    volatile size_t size = sizeof from;
    struct timespec now;
    FOR_MS(200, 50, memcpy(to, from, size); sink = to[n]); /* memcpy */
    FOR_MS(200, 2, qsort(numbers, 4096, sizeof(int), (int (*)(const void *, const void *))strcoll)); /* qsort */
    FOR_MS(200, 9000, block = malloc(2000); free(block)); /* malloc */
    FOR_MS(200, 9000, clock_gettime(CLOCK_MONOTONIC, &now)); /* vdso */
}

static inline __attribute__((always_inline)) void inlined(void) {
    BURN(200); /* inlined */
}

static NOINLINE void holds_inlined(void) {
    inlined(); /* calls inlined */
    sink++;
}

static NOINLINE int recurse(int depth) {
    volatile char frame[64];
    frame[0] = depth;
    if (depth == 0) {
        BURN(400); /* bottom */
    } else {
        recurse(depth - 1);
    }
    return frame[0];
}

static void on_signal(int signal) {
    (void)signal;
    BURN(200); /* handler */
}

/* Its stack is realigned, and larger than what is copied with a sample. */
static NOINLINE void large_frame(int size) {
    volatile char aligned[100000] __attribute__((aligned(64)));
    volatile char variable[size];
    aligned[0] = variable[0] = 1;
    BURN(200); /* large */
    sink = aligned[0];
}

/* Its return address lies beyond that copy, in the very place where `small_frame` has its own. */
static NOINLINE void lone_large_frame(void) {
    volatile char bytes[70000];
    for (int n = 0; n < 1000000; n++) bytes[n & 63] = bytes[0] + 1;
}

static NOINLINE void small_frame(void) {
    for (int n = 0; n < 1000000; n++) sink = sink * 31 + n;
}

static NOINLINE void calls_large(void) {
    lone_large_frame();
    sink++;
}

static NOINLINE void calls_small(void) {
    small_frame();
    sink++;
}

static void *brief_worker(void *unused) {
    FOR_MS(0.5, 10000, sink = sink * 31 + n);
    return unused;
}

static void *worker(void *name) {
    pthread_setname_np(pthread_self(), name);
    BURN(200); /* worker */
    return NULL;
}

static void call_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    void (*work)(void) = (void (*)(void))dlsym(plugin, "work");
    printf("%p\n", (void *)work);
    work();
    dlclose(plugin);
}

int main(int count, char **arguments) {
    const char *mode = count > 1 ? arguments[1] : "";
    if (!strcmp(mode, "split")) {
        split();
    } else if (!strcmp(mode, "overflow")) {
        overflow();
    } else if (!strcmp(mode, "library")) {
        library();
    } else if (!strcmp(mode, "inlined")) {
        holds_inlined();
    } else if (!strcmp(mode, "brief")) {
        BURN(100);
    } else if (!strcmp(mode, "deep")) {
        recurse(1000);
    } else if (!strcmp(mode, "awkward")) {
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
        large_frame(count);
        usleep(50000);
    } else if (!strcmp(mode, "frames")) {
        FOR_MS(600, 1, calls_large(); calls_small());
    } else if (!strcmp(mode, "brief-threads")) {
        pthread_t thread;
        BURN(100);
        for (int started = 0; started < 1000; started++) {
            pthread_create(&thread, NULL, brief_worker, NULL);
            pthread_join(thread, NULL);
        }
    } else if (!strcmp(mode, "libraries")) {
        printf("%ld\n", sysconf(_SC_OPEN_MAX));
        for (int at = 2; at < count; at++) dlopen(arguments[at], RTLD_NOW);
        holds_inlined();
    } else if (!strcmp(mode, "threads")) {
        pthread_t threads[2];
        usleep(100000);
        pthread_create(&threads[0], NULL, worker, "first");
        pthread_create(&threads[1], NULL, worker, "second");
        pthread_exit(NULL);
    } else if (!strcmp(mode, "plugins")) {
        for (int at = 2; at < count; at++) call_plugin(arguments[at]);
    } else if (!strcmp(mode, "children")) {
        BURN(150); /* parent */
        if (fork() == 0) {
            BURN(300); /* forked */
            execl(arguments[0], arguments[0], "inlined", NULL);
        }
        wait(NULL);
        return 7;
    } else if (!strcmp(mode, "kernel")) {
        static char zeros[1 << 20];
        int file = open("/dev/zero", O_RDONLY);
        FOR_MS(400, 10, sink = read(file, zeros, sizeof zeros)); /* kernel */
    } else if (!strcmp(mode, "slow-exit")) {
        /* Small pages, which take long to free. */
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
        mmap(NULL, 1 << 29, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        BURN(300);
    } else if (!strcmp(mode, "until")) {
        /* Where Yama limits `ptrace` to a process's ancestors. */
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        BURN(200); /* before */
        puts("ready");
        fflush(stdout);
        while (access(arguments[2], F_OK) != 0) { BURN(2); } /* until */
        puts("done");
    }
    return 0;
}
