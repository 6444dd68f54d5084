import sys

from argray.cli import main

main(["search", *sys.argv[1:]])
