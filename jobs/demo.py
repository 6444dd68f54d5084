import sys

from argray.cli import main

main(["demo", *sys.argv[1:]])
