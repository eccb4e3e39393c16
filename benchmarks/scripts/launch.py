"""Run a command, and print its time, peak memory and output as JSON.

A child's peak memory starts from its parent's, so the parent has to be as small as this one.
"""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
finished = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
seconds = time.perf_counter() - start
unit = 1 if sys.platform == "darwin" else 1024
memory = unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps({"seconds": seconds, "memory": memory, "result": finished.stdout}))
sys.exit(finished.returncode)
