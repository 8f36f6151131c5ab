"""Stands in for a worker process. It notes each request's layout seed, and answers as told.

Usage: scripted_worker.py DIGEST RESULTS [hang], where the file RESULTS holds one on each line.
"""

import os
import socket
import sys
import time
from pathlib import Path

HELLO, BACKEND, RESULT, DONE = 1, 6, 7, 10

supervisor = socket.socket(fileno=int(os.environ["LIBBENCH_WORKER_SOCKET"]))


def send(topic, text=""):
    supervisor.sendall(bytes([topic]) + text.encode() + b"\0")


def note(word):
    with open(os.environ["JOURNAL"], "a") as journal:
        print(os.getpid(), word, file=journal)


send(HELLO, sys.argv[1])
send(DONE)
while request := supervisor.recv(4096):
    note(request.decode().split()[2])
    send(BACKEND, "cpu")
    for line in Path(sys.argv[2]).read_text().splitlines():
        send(RESULT, line)
    if "hang" in sys.argv[3:]:
        note("hanging")
        time.sleep(60)
    send(DONE)
