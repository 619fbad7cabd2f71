/* restrict WHAT,... COMMAND...: runs the command with less than this process has.
     perf, ptrace   a seccomp filter refuses that call, as a container's does
     kill           the filter kills the caller instead, as systemd's does
     privileges     root's capabilities are gone, so that the kernel takes it for an ordinary user */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DAC_OVERRIDE 1

static int refuse(int call, unsigned action) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int count, char **arguments) {
    if (count < 3) return 127;
    const char *what = arguments[1];
    unsigned action = strstr(what, "kill") ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
    int failed = strstr(what, "perf") && refuse(SYS_perf_event_open, action);
    failed |= strstr(what, "ptrace") && refuse(SYS_ptrace, action);
    /* Root may have to read other users' files, such as the checkout. */
    for (int right = 0; strstr(what, "privileges") && geteuid() == 0 && prctl(PR_CAPBSET_READ, right) >= 0; right++) {
        failed |= right != DAC_OVERRIDE && prctl(PR_CAPBSET_READ, right) && prctl(PR_CAPBSET_DROP, right);
    }
    if (!failed) execvp(arguments[2], arguments + 2);
    perror("restrict");
    return 127;
}
