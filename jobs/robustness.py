import sys

from argray.cli import main

main(["robustness", *sys.argv[1:]])
