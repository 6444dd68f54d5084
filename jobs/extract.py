import sys

from argray.cli import main

main(["extract", *sys.argv[1:]])
