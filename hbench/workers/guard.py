"""A process that cleans up if hbench is killed. Its standard input closes when that happens."""

import sys

if __name__ == "__main__":
    sys.stdin.read()

    import shutil

    from hbench.workers.family import Family

    workspace = sys.argv[1]
    Family(workspace, strangers=set()).kill()
    shutil.rmtree(workspace, ignore_errors=True)
