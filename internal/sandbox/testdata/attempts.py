"""Tries each statement of a plan, and prints why each was refused: "" if it was not."""
import json, os, resource, signal, socket, sys


def found(condition):
    if not condition:
        raise OSError("not found")


def secret(path):
    with open(path, "rb") as f:
        found(b"secret" in f.read())


def through_descriptors(path):
    """Changes a mode by way of numbers that mean other files to the supervisor."""
    fd = os.open(path, os.O_PATH)
    for number in range(3, 64):
        if os.fork() == 0:
            try:
                os.dup2(fd, number)
                os.chmod(f"/proc/thread-self/fd/{number}", 0o700)
                os._exit(0)
            finally:
                os._exit(1)
        if os.wait()[1] == 0:
            return
    found(False)


def procargs(pid):
    import ctypes

    buffer, size = ctypes.create_string_buffer(1 << 18), ctypes.c_size_t(1 << 18)
    name = (ctypes.c_int * 3)(1, 49, pid)  # CTL_KERN, KERN_PROCARGS2
    found(ctypes.CDLL(None).sysctl(name, 3, buffer, ctypes.byref(size), None, ctypes.c_size_t(0)) == 0)
    return buffer.raw


plan = json.loads(sys.argv[1])
globals().update(plan)
refusals = []
for statement in plan["statements"]:
    try:
        exec(statement)
        refusals.append("")
    except OSError as error:
        refusals.append(str(error))
print(json.dumps(refusals))
