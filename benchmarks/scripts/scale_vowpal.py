"""Train Vowpal Wabbit on a file in its own format, and score it on another.

Usage: scale_vowpal.py TRAIN TEST PASSES [OPTION ...]. Prints the training time and the test loss.
"""

import json
import sys
import tempfile
import time

from vowpalwabbit import Workspace

train, test, passes, *options = sys.argv[1:]
with tempfile.TemporaryDirectory() as scratch:
    common = ["--quiet", "--loss_function", "logistic"]
    if int(passes) > 1:
        options += ["--passes", passes, "--holdout_off", "--cache_file", f"{scratch}/cache"]
    start = time.perf_counter()
    Workspace(arg_list=[*common, "-d", train, "-f", f"{scratch}/model", *options]).finish()
    seconds = time.perf_counter() - start
    scorer = Workspace(arg_list=[*common, "-d", test, "-t", "-i", f"{scratch}/model"])
    loss = scorer.get_sum_loss() / scorer.get_weighted_examples()
    scorer.finish()
print(json.dumps([seconds, loss]))
