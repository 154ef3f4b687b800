"""Speaks the protocol without the sdk. A query is Python, which may change `entry` or `entries`, or fail."""

import json
import sys

print(json.dumps({"protocol": 1, "batch_size": 8, "device": "cpu", "later": "ignored"}), flush=True)
for line in sys.stdin:
    request, entries = json.loads(line), []
    for example in request["examples"]:
        entry = {"id": example["id"], "answer": "SUPPORTS"}
        entries.append(entry)
        exec("import os, subprocess, time\n" + example["query"])
    print(json.dumps({"predictions": entries}), flush=True)
