"""Run a command, and print its costs as JSON: SECONDS_ALLOWED COMMAND ...

A child's peak memory starts from its parent's, so the parent has to be as small as this one.
"""

import json
import resource
import subprocess
import sys
import time


def main(limit: float, command: list[str]) -> int:
    start = time.perf_counter()
    try:
        status = subprocess.run(command, stdout=subprocess.PIPE, timeout=limit or None).returncode
    except subprocess.TimeoutExpired:
        print("null")
        return 0
    seconds = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss]))
    return status


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), sys.argv[2:]))
