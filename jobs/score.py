import sys

from argray.cli import main

main(["score", *sys.argv[1:]])
