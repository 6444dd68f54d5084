import sys

from argray.cli import main

main(["index", *sys.argv[1:]])
