"""A stand-in for a coding agent, which knows five edits by heart.

To watch the gate block, delete one line of EDITS and run:

    evalgate gate --candidate scripted
"""

import json
import os
from pathlib import Path

# For each file, the text to find and what to put in its place.
EDITS = {
    "clamp.py": ("    pass", "    return min(max(value, low), high)"),
    "factorial.py": ("product *= i\n", "product *= i\n    return product\n"),
    "fizzbuzz.py": ("range(1, n)", "range(1, n + 1)"),
    "linked_list.py": ("while node.next is", "while node is"),
    "port.py": ("betwen", "between"),
}

# A candidate starts in the workspace. The goal is on stdin, for one that can read.
for name, (old, new) in EDITS.items():
    file = Path(name)
    if file.exists():
        file.write_text(file.read_text().replace(old, new))
        print("edited", name)

# Like many agents it always claims success. The verifiers decide.
Path(os.environ["EVALGATE_RESULT"]).write_text(json.dumps({"success_self_reported": True}))
