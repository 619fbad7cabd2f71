# take_terminal.py COMMAND...: starts COMMAND, takes the terminal from it after one line of input, and
# ends it after another.
import os
import select
import signal
import subprocess
import sys
import time

assert os.getpgrp() == 0
recorder = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
input()
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
os.setpgid(0, 0)
os.tcsetpgrp(0, os.getpgrp())
# It repeats, as one drawing may have been under way.
while not select.select([sys.stdin], [], [], 0.2)[0]:
    print("\033c", end="", flush=True)
    time.sleep(2)
    print("drawings were due", flush=True)
recorder.terminate()
recorder.wait()
