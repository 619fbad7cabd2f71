// awkward [HABIT]...: a zone named `work` and a line of buffered output, then the status 7. The habits:
//   not-dumpable     hides its descriptors before the client starts
//   blocks-abort     blocks SIGABRT, as a crash handler would
//   serves           listens on a port of its own, and has the status 9 if it was sent anything
//   closes-early     closes the client's socket as soon as that listens
//   closes-late      closes all sockets once connected
//   crashes          crashes right after that
//   closes-mid-read  closes the connection just as the client reads a query
//   drops-handshake  closes each connection that the client accepts
//   naps             sleeps for seven seconds, and has the status 8 if a thread ended meanwhile
//   waits            runs for as long as the file `running` exists
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracy/Tracy.hpp"

static char** habits;

static bool has(const char* habit) {
    for (char** word = habits; *word; word++) {
        if (strcmp(*word, habit) == 0) return true;
    }
    return false;
}

#ifdef TRACY_ON_DEMAND
static const int handshake_sends = 3;
#else
static const int handshake_sends = 2;
#endif
static std::atomic<int> sends;

static bool is_connected() { return sends >= handshake_sends; }

static int serve() {
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    const sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    bind(listener, (const sockaddr*)&address, sizeof address);
    syscall(SYS_listen, listener, 100);
    return listener;
}

static int server = -1;

static void before_the_client(int, char** arguments, char**) {
    habits = arguments;
    if (has("not-dumpable")) prctl(PR_SET_DUMPABLE, 0);
    // Later it could get the descriptor that `closes-early` frees, and the client would answer on it.
    if (has("serves")) server = serve();
}
__attribute__((section(".preinit_array"), used)) static auto* const early = before_the_client;

// These replace the C library's, so that no race with the recorder decides what happens.
extern "C" int listen(int socket, int backlog) noexcept {
    return has("closes-early") ? close(socket) : syscall(SYS_listen, socket, backlog);
}

extern "C" int accept(int socket, sockaddr* address, socklen_t* size) {
    const int connection = syscall(SYS_accept4, socket, address, size, 0);
    if (connection < 0 || !has("drops-handshake")) return connection;
    close(connection);
    return -1;
}

extern "C" ssize_t send(int socket, const void* buffer, size_t size, int flags) {
    const ssize_t sent = syscall(SYS_sendto, socket, buffer, size, flags, nullptr, 0);
    sends++;
    return sent;
}

extern "C" ssize_t recv(int socket, void* buffer, size_t size, int flags) {
    if (has("closes-mid-read") && is_connected()) close(socket);
    return syscall(SYS_recvfrom, socket, buffer, size, flags, nullptr, nullptr);
}

static bool has_request() {
    char byte;
    for (int peer; (peer = accept4(server, nullptr, nullptr, SOCK_NONBLOCK)) >= 0;) {
        if (read(peer, &byte, 1) == 1) return true;
    }
    return false;
}

// The folder has a link for each thread.
static nlink_t task_links() {
    struct stat tasks {};
    stat("/proc/self/task", &tasks);
    return tasks.st_nlink;
}

int main() {
    if (has("blocks-abort")) {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGABRT);
        sigprocmask(SIG_BLOCK, &signals, nullptr);
    }
    { ZoneScopedN("work"); }
    if (has("closes-late")) {
        while (!is_connected()) usleep(1000);
        // The client can fail an assertion if it loses a file that it is reading.
        for (int descriptor = 3; descriptor < 1024; descriptor++) {
            struct stat file;
            if (fstat(descriptor, &file) == 0 && S_ISSOCK(file.st_mode)) close(descriptor);
        }
    }
    if (has("crashes")) raise(SIGSEGV);
    if (has("naps")) {
        const auto before = task_links();
        // Longer than the recorder takes to give up on a client and release it.
        sleep(7);
        if (task_links() < before) return 8;
    }
    while (has("waits") && access("running", F_OK) == 0) {
        ZoneScopedN("tick");
        usleep(5000);
    }
    puts("the program's own output");
    return has_request() ? 9 : 7;
}
