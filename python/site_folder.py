"""Prints the folder for this Python's packages under a prefix, relative to that prefix."""

import os
import site
import sys

if sys.version_info < (3, 9):
    sys.exit("Variate needs Python 3.9 or later")

prefix = os.path.realpath(sys.argv[1])
searched = [os.path.relpath(os.path.realpath(folder), prefix) for folder in site.getsitepackages()]
# Where it searches none, the usual layout serves, which is also that of ~/.local.
usual = "lib/python%d.%d/site-packages" % sys.version_info[:2]
print(next((folder for folder in searched if folder.startswith("lib")), usual))
