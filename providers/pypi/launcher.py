"""Starts a console script of the environment beside this folder. Written by mcpm.

Python runs this with -I -S, so nothing but its standard library is in reach
until the environment is entered.
"""
import os
import sys

INSTALLED_FOR, PYTHON, SCRIPT, REFERENCE = SETTINGS


def check_interpreter():
    running = "%s %d.%d%s" % (sys.implementation.name, *sys.version_info[:2], getattr(sys, "abiflags", ""))
    if running != INSTALLED_FOR:
        sys.exit(
            "%s was installed for %s, but %s is %s\n"
            'Run "mcpm apply". If a version manager chooses the interpreter, have it choose %s here'
            % (SCRIPT, INSTALLED_FOR, sys.executable, running, INSTALLED_FOR)
        )


def enter_environment():
    """Becomes the environment's interpreter, without the cost of starting that."""
    tree = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.executable = os.path.join(tree, *PYTHON.split("/"))
    sys.prefix = sys.exec_prefix = os.path.dirname(os.path.dirname(sys.executable))
    # Interpreters that the server starts must leave the store unchanged too.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"

    import site

    site.main()


def run_file(path):
    """Runs a script that the wheel has as a file, which may be Python or any other program."""
    if not os.path.exists(path):
        path += ".exe"
    with open(path, "rb") as file:
        first, second = file.readline(256), file.readline(256)
    # uv turns a "#!python" line into a shell preamble that Python reads as a string.
    if first.startswith(b"#!") and (b"python" in first or second.startswith(b"'''exec'")):
        import runpy

        runpy.run_path(path, run_name="__main__")
        return 0
    if os.name != "nt":
        os.execv(path, sys.argv)
    # On Windows, exec would end this process while the program still runs.
    import subprocess

    return subprocess.call([path] + sys.argv[1:])


def call_script():
    sys.argv[0] = os.path.join(os.path.dirname(sys.executable), SCRIPT)
    if REFERENCE == "(file)":
        return run_file(sys.argv[0])
    module, function = REFERENCE.split(":")
    __import__(module)
    target = sys.modules[module]
    for name in function.split("."):
        target = getattr(target, name)
    return target()


check_interpreter()
enter_environment()
# multiprocessing loads this file again in each worker, under another name.
if __name__ == "__main__":
    sys.exit(call_script())
