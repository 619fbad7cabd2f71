/* Does what a stop could disturb, as often as it can, and exits with 1 at the first thing that goes wrong.
   It runs for the seconds in its second argument. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) \
    if (!(condition)) { \
        printf("line %d: %s (%s)\n", __LINE__, #condition, strerror(errno)); \
        exit(1); \
    }
#define WORDS (1 << 18)

static double end;
static volatile unsigned sink;
static volatile sig_atomic_t signals;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void work(void) {
    for (int n = 0; n < 3000; n++) sink += n;
}

static void waits(void) {
    int poller = epoll_create1(0), pair[2];
    struct epoll_event event;
    struct timespec brief = {0, 1000};
    sigset_t none;
    sigemptyset(&none);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    for (int round = 0; now() < end; round++) {
        work();
        CHECK(sigtimedwait(&none, NULL, &brief) == -1 && errno == EAGAIN);
        CHECK(nanosleep(&brief, NULL) == 0);
        CHECK(round % 20 || epoll_wait(poller, &event, 1, 1) == 0);
    }
}

/* A child checks that every word arrives once and in order. `may_be_short` counts the calls that may be. */
static void transfers(int is_socket, int may_be_short) {
    static unsigned words[WORDS];
    unsigned next = 0;
    int ends[2], status, zero = open("/dev/zero", O_RDONLY);
    CHECK((is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0);
    if (fork() == 0) {
        FILE *input = fdopen(ends[0], "r");
        close(ends[1]);
        for (;;) {
            size_t size = is_socket ? (size_t)recv(ends[0], words, sizeof words, MSG_WAITALL)
                                    : fread(words, 1, sizeof words, input);
            if (size == 0) exit(0);
            CHECK(size == sizeof words);
            for (int at = 0; at < WORDS; at++) CHECK(words[at] == next++);
        }
    }
    close(ends[0]);
    while (now() < end) {
        CHECK(read(zero, words, sizeof words) == sizeof words || may_be_short--);
        CHECK(getrandom(words, 1 << 16, 0) == 1 << 16 || may_be_short--);
        for (int at = 0; at < WORDS; at++) words[at] = next++;
        for (size_t sent = 0; sent < sizeof words;) {
            sent += write(ends[1], (char *)words + sent, sizeof words - sent);
            CHECK(sent == sizeof words || may_be_short--);
        }
    }
    close(ends[1]);
    CHECK(wait(&status) > 0 && status == 0);
}

/* Submits a timer and waits for it, in one call. */
static void ring(void) {
    struct io_uring_params layout = {0};
    struct __kernel_timespec brief = {0, 50000};
    int file = syscall(SYS_io_uring_setup, 1, &layout);
    CHECK(file >= 0);
    volatile unsigned *fields = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, IORING_OFF_SQES);
    *entry = (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (size_t)&brief, .len = 1};
    while (now() < end) {
        for (int n = 0; n < 10; n++) work();
        fields[layout.sq_off.tail / 4]++;
        CHECK(syscall(SYS_io_uring_enter, file, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
        CHECK(++fields[layout.cq_off.head / 4] == fields[layout.cq_off.tail / 4]);
    }
}

static void count_signal(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    CHECK(info->si_value.sival_int == signals);
    signals++;
}

/* Real-time signals queue, so each must arrive once, in order and with its value. */
static void signalled(void) {
    struct sigaction action = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGRTMIN, &action, NULL);
    for (int sent = 0; now() < end; sent++) {
        CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = sent}) == 0);
        CHECK(signals == sent + 1);
    }
}

/* A busy child must stop, stay stopped, go on and die as its parent says. */
static void job_control(void) {
    int status;
    volatile unsigned long *steps = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    /* After a failure, it must not keep the test's pipes open. */
    if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (child == 0) ++*steps;
    while (now() < end) {
        usleep(3000);
        kill(child, SIGSTOP);
        CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
        unsigned long before = *steps;
        usleep(3000);
        CHECK(*steps == before);
        kill(child, SIGCONT);
        CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    }
    kill(child, SIGTERM);
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

static void *spin(void *unused) {
    for (;;) work();
    return unused;
}

static void *start_again(void *arguments) {
    char left[32];
    for (int n = 0; n < 1000; n++) work();
    snprintf(left, sizeof left, "%f", end - now());
    execl(((char **)arguments)[0], ((char **)arguments)[0], "exec", left, NULL);
    exit(1);
}

int main(int count, char **arguments) {
    const char *mode = arguments[1];
    pthread_t thread;
    end = now() + atof(arguments[count - 1]);
    if (!strcmp(mode, "waits")) waits();
    if (!strcmp(mode, "pipe")) transfers(0, 0);
    if (!strcmp(mode, "pipe-short-once")) transfers(0, 1);
    if (!strcmp(mode, "socket")) transfers(1, 0);
    if (!strcmp(mode, "ring")) ring();
    if (!strcmp(mode, "signals")) signalled();
    if (!strcmp(mode, "job-control")) job_control();
    /* A thread other than the main one calls `exec`, while the others are busy. */
    if (!strcmp(mode, "exec") && now() < end) {
        pthread_create(&thread, NULL, spin, NULL);
        pthread_create(&thread, NULL, start_again, arguments);
        spin(NULL);
    }
    puts("undisturbed");
    return 42;
}
