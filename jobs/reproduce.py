import sys

from argray.cli import main

main(["reproduce", *sys.argv[1:]])
