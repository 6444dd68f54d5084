import sys

from argray.cli import main

main(["train", *sys.argv[1:]])
