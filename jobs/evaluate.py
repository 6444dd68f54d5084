import sys

from argray.cli import main

main(["evaluate", *sys.argv[1:]])
