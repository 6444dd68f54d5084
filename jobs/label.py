import sys

from argray.cli import main

main(["label", *sys.argv[1:]])
