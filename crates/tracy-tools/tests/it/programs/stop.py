# stop.py WAY COUNT COMMAND...: starts COMMAND in each of the folders 0 to COUNT - 1, and ends it in this
# WAY once its program has written the file `running`.
import os
import pty
import shlex
import signal
import subprocess
import sys
import time

way, count, *command = sys.argv[1:]
AT_ONCE = 10


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def read(path):
    try:
        with open(path) as file:
            return file.read()
    except OSError:
        return ""


def has_bytes(path):
    return os.path.exists(path) and os.path.getsize(path) > 0


def start(folder):
    """Returns the process, and its terminal if it has one."""
    if way in ("timeout", "service"):
        wrapper = ["timeout", "1000"] if way == "timeout" else []
        return subprocess.Popen(wrapper + command, cwd=folder, start_new_session=True), None
    process, terminal = pty.fork()
    if process == 0:
        os.chdir(folder)
        os.environ["HISTFILE"] = ""
        words = ["bash", "--norc", "-i"] if way == "close" else command
        os.execvp(words[0], words)
    if way == "close":
        os.write(terminal, shlex.join(command).encode() + b"\n")
    return process, terminal


def stop(folder, process, terminal):
    """Returns the recorder's id."""
    wait_until(lambda: has_bytes(f"{folder}/running") and has_bytes(f"{folder}/out.tracy.partial"))
    recorder = read(f"/proc/{read(f'{folder}/running')}/stat").rsplit(") ", 1)[1].split()[1]
    if way == "close":
        os.close(terminal)
    elif way == "timeout":
        # This is what its timer sends.
        process.send_signal(signal.SIGALRM)
    elif way == "service":
        for number in (signal.SIGTERM, signal.SIGCONT, signal.SIGHUP):
            os.killpg(process.pid, number)
    elif way == "press-twice":
        output = b""
        for awaited in (b"Stopping", b"interrupted twice"):
            os.write(terminal, b"\x03")
            while awaited not in output:
                output += os.read(terminal, 1000)
    return recorder


def is_gone(process):
    state = read(f"/proc/{process}/stat")
    return not state or ") Z" in state


def run_at_once(folders):
    for folder in folders:
        os.mkdir(folder)
    started = [(folder, *start(folder)) for folder in folders]
    recorders = [stop(*one) for one in started]
    programs = [read(f"{folder}/running") for folder in folders]
    wait_until(lambda: all(map(is_gone, recorders + programs)))


all_folders = [str(number) for number in range(int(count))]
for first in range(0, len(all_folders), AT_ONCE):
    run_at_once(all_folders[first : first + AT_ONCE])
