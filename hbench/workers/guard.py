"""A process that cleans up if hbench is killed. Its standard input closes when that happens."""

import sys

if __name__ == "__main__":
    sys.stdin.read()

    import shutil

    from hbench.workers.process_tree import ProcessTree

    workspace = sys.argv[1]
    ProcessTree(workspace, unrelated=set()).kill()
    shutil.rmtree(workspace, ignore_errors=True)
